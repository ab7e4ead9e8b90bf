"""Puts races into the plugin."""

from collections.abc import Callable
from contextlib import ExitStack
from functools import partial

from crewline.bot.commands import agents
from crewline.bot.commands.order import Parts
from crewline.bot.plugins import Crew
from crewline.bot.pulls.description import DescribePullRequest, vetted
from crewline.bot.pulls.race import board, rules, store, wording
from crewline.bot.pulls.race.desk import Desk, proposal_for
from crewline.bot.pulls.race.referee import Referee
from crewline.bot.pulls.settings import PullsSettings
from crewline.bot.pulls.site import Site
from crewline.bot.tools.toolbox import BotTool, Seat
from crewline.runner.errors import UserError
from crewline.runner.offers import Answer, Asker


async def serve_races(
    crew: Crew, parts: Parts, settings: PullsSettings, ship: Callable[[], None], scope: ExitStack
) -> None:
    """`ship` wakes the shipper."""
    await crew.db.migrate(store.SCHEMA)
    referee = Referee(crew, parts, settings.race_wait_minutes * 60)
    desk = Desk(crew, parts, referee, ship)
    crew.verb(
        wording.FORM,
        f"Have 2 to {rules.MOST_ENTRANTS} CLIs or models each try it, and compare their work.",
        desk.start,
        example=wording.EXAMPLE,
        is_task=True,
        names={"targets": agents.target_names},
    )
    pick = "Make that entrant of the race the pull request."
    crew.verb("pick <n>", pick, desk.pick, example="pick 2", is_task=True)
    crew.tool(BotTool("describe_attempt", DescribePullRequest, _describe, _is_an_entrant))
    crew.dashboard(partial(board.panel, parts))
    crew.background(referee.run)
    crew.on_event(referee.overhear, only=referee.follows)
    crew.on_happening(desk.overhear)
    parts.enders.append(desk.stop)
    scope.callback(parts.enders.remove, desk.stop)
    parts.tidiers.append(desk.give_up)
    scope.callback(parts.tidiers.remove, desk.give_up)


def _is_an_entrant(asker: Asker) -> bool:
    return asker.top is not None and asker.group.startswith(rules.side_group(asker.top, ""))


async def _describe(seat: Seat, words: DescribePullRequest) -> Answer:
    parts, group = seat.parts, seat.asker.group
    race = await store.latest(parts.db, seat.asker.top or group)
    entrant = next((each for each in race.entrants if each.group == group), None) if race else None
    if race is None or entrant is None:
        raise UserError("Your race is over.")
    title, description = await vetted(Site.of(parts, proposal_for(race)), words)
    async with parts.db.write() as tx:
        await store.amend_entrant(
            tx, race.key, entrant.number, title=title, description=description
        )
    return {"noted": True, "next": "Commit your work and end your turn. Crewline does the rest."}
