"""Where a race is shown: its one comparison, which is edited at its end, and the dashboard."""

from crewline.bot.commands.agents import group_in
from crewline.bot.commands.order import Parts
from crewline.bot.github import Thread
from crewline.bot.plugins import Box, Panel
from crewline.bot.publish import expectations
from crewline.bot.pulls.race import store, wording
from crewline.bot.pulls.race.values import Ending, Race, Stage
from crewline.runner.storage import Transaction

_STOP = Box("Stop", "stop")


async def compare(parts: Parts, race: Race) -> None:
    """Once every entrant has finished."""
    publisher, elsewhere = parts.publisher, ""
    if not _is_private(parts, race):
        detail = wording.private_part(race, publisher.filter)
        elsewhere = await publisher.confide(race.home, f"race:{race.key}", "A race ended", detail)
    subject = (await expectations.closest(parts.db, race.group, race.key)).subject
    async with parts.db.write() as tx:
        if not (await store.get(tx, race.key)).is_open:
            return
        can_pick = any(each.can_win for each in race.entrants)
        stage, ending = (Stage.COMPARED, None) if can_pick else (Stage.CLEARING, Ending.NOTHING)
        race = await store.amend(tx, race.key, stage=stage, ending=ending, elsewhere=elsewhere)
        await publisher.outbox.editable(tx, _key(race), _body(parts, race), race.home)
        await publisher.outbox.react(tx, subject, "rocket" if can_pick else "confused")


async def conclude(
    parts: Parts,
    tx: Transaction,
    race: Race,
    ending: Ending,
    by: str | None = None,
    winner: int | None = None,
) -> None:
    race = await store.amend(
        tx, race.key, stage=Stage.CLEARING, ending=ending, ended_by=by, winner=winner
    )
    if race.elsewhere is not None:
        await parts.publisher.outbox.rewrite(tx, _key(race), _body(parts, race))


async def panel(parts: Parts, thread: Thread) -> Panel | None:
    binding = parts.threads.find(thread)
    race = await store.latest(parts.db, binding.group) if binding else None
    if race is None or race.home != thread:
        return None
    offered = wording.picks(race)
    if race.stage is Stage.RUNNING and (group := await group_in(parts, thread)):
        offered = [] if group.open_tasks or group.jobs else [_STOP]  # Or else it has that box.
    return Panel(wording.panel_lines(race), offered, wording.STATES.get(race.stage, ""))


def _key(race: Race) -> str:
    """Under this prefix its ticks are looked for, and count while the panel offers the same."""
    return f"dashboard:race:{race.key}"


def _body(parts: Parts, race: Race) -> str:
    return wording.comparison(race, parts.publisher.filter, private=_is_private(parts, race))


def _is_private(parts: Parts, race: Race) -> bool:
    repository = parts.repositories.get(race.home.repository)
    return repository is not None and repository.private
