"""Puts the pull request maker together."""

from contextlib import ExitStack
from functools import partial

from crewline.bot.commands.order import Parts
from crewline.bot.plugins import Crew, Plugin
from crewline.bot.pulls import consent, store
from crewline.bot.pulls.asking import ask_for_pull
from crewline.bot.pulls.claims import Claims
from crewline.bot.pulls.commands import AskForPull, GetPull, ListPulls
from crewline.bot.pulls.counter import Counter
from crewline.bot.pulls.description import describing_tool
from crewline.bot.pulls.follow import reviews
from crewline.bot.pulls.follow.fixing import Fixer, is_pull
from crewline.bot.pulls.follow.follower import Follower
from crewline.bot.pulls.follow.replies import answering_tool
from crewline.bot.pulls.panel import panel
from crewline.bot.pulls.race.serving import serve_races
from crewline.bot.pulls.settings import PullsSettings
from crewline.bot.pulls.shipper import Shipper
from crewline.runner.events import AgentChanged, DecisionSettled, Event, TaskEnded
from crewline.runner.values import Activity


class Pulls(Plugin):
    """Turns agents' commits into pull requests, with proof of their check."""

    Settings = PullsSettings

    def __init__(self) -> None:
        self._scope = ExitStack()

    async def setup(self, crew: Crew, settings: PullsSettings) -> None:
        counter = Counter(crew.github)
        crew.command(AskForPull, counter.ask)
        crew.command(GetPull, counter.get)
        crew.command(ListPulls, counter.list)
        if crew.github:
            await crew.db.migrate(store.SCHEMA)
            await self._serve(crew, crew.github, settings)

    async def shutdown(self) -> None:
        self._scope.close()

    async def _serve(self, crew: Crew, parts: Parts, settings: PullsSettings) -> None:
        shipper = Shipper(crew, parts, settings)
        claims = Claims(parts, crew.name, shipper.wake)
        crew.verb(
            "pr [request]",
            "Make the change, prove it with the repository's check, and open a pull request.",
            partial(ask_for_pull, crew),
            example="pr add a JSON flag",
            is_task=True,
        )
        crew.tool(describing_tool(parts))
        crew.dashboard(partial(panel, parts))
        crew.background(shipper.run)
        follower = self._follow_up(crew, parts, settings)
        shipper.on_rest = follower.look_again

        async def overhear(event: Event) -> None:
            await claims.overhear(event)
            await shipper.overhear(event)
            if isinstance(event, TaskEnded):
                follower.look_again(event.group)

        crew.on_event(overhear, only=_ends_work)
        crew.on_event(partial(consent.go_on, parts), only=lambda e: isinstance(e, DecisionSettled))
        crew.on_happening(partial(consent.withdraw_if_outdated, parts))
        parts.publisher.claimants.append(claims.claim)
        self._scope.callback(parts.publisher.claimants.remove, claims.claim)
        parts.tidiers.append(claims.give_up)
        self._scope.callback(parts.tidiers.remove, claims.give_up)
        await serve_races(crew, parts, settings, shipper.wake, self._scope)

    def _follow_up(self, crew: Crew, parts: Parts, settings: PullsSettings) -> Follower:
        crew.verb(
            "fix [request]",
            "In a pull request, mend its CI, conflicts and open review threads, and push.",
            Fixer(crew, settings.follow_ups).fix,
            is_task=True,
            expected=is_pull,
        )
        crew.tool(answering_tool(parts))
        follower = Follower(parts, settings.ci_wait_minutes * 60)
        crew.background(follower.run)
        crew.on_happening(follower.overhear)
        parts.threads.review_readers.append(reader := partial(reviews.read_review, parts))
        self._scope.callback(parts.threads.review_readers.remove, reader)
        return follower


def _ends_work(event: Event) -> bool:
    is_stop = isinstance(event, AgentChanged) and event.agent.activity is Activity.STOPPED
    return is_stop or isinstance(event, TaskEnded)
