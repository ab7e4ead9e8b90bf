"""What a comment may do ahead of its turn, while an earlier one waits for a machine."""

from collections.abc import Mapping
from contextlib import suppress

from crewline.bot.commands import late, ledger, replies
from crewline.bot.commands.admission import Admitted
from crewline.bot.commands.agents import group_in
from crewline.bot.commands.execution import Execution
from crewline.bot.commands.language import VERBS
from crewline.bot.commands.ledger import Record, State
from crewline.bot.commands.order import Parts
from crewline.bot.intake import Entry
from crewline.bot.publish.expectations import Expectation
from crewline.runner.commands import CancelTask
from crewline.runner.errors import Unreachable, UserError
from crewline.runner.events import Event, TaskQueued

Line = Mapping[int, tuple[Entry, Admitted]]
"""A thread's commands that wait, by entry and in order."""


def only_looks(admitted: Admitted) -> bool:
    return all(VERBS[call.verb].overtakes for call in admitted.reading.calls)


def withdraws(admitted: Admitted) -> bool:
    calls = admitted.reading.calls
    return bool(calls) and calls[0].verb in ("cancel", "stop") and not calls[0].args


async def withdraw(
    parts: Parts, entry: Entry, admitted: Admitted, ahead: Line, absence: Unreachable
) -> bool:
    """For a comment that `withdraws`. True if that was all of it, so that it need not wait.

    `stop` takes back each request, and `cancel` the first, unless a task is in hand before that.
    """
    execution = Execution(parts, entry, admitted)
    if not (records := await execution.accept()):
        return True
    own, group = records[0], await group_in(parts, entry.happening.thread)
    is_stop = own.call.verb == "stop"
    if own.state is State.OPEN and (is_stop or not (group and group.open_tasks)):
        requests = (await _requests(parts, ahead))[: None if is_stop else 1]
        links = [ahead[each.entry][0].happening.url for each in requests]
        async with parts.db.write() as tx:
            for each in requests:
                await ledger.close(tx, each.key, State.WITHDRAWN)
            if requests:
                await execution.answer(tx, f"{own.key}:withdrew", replies.withdrawn(links))
            if requests and not is_stop:
                await ledger.close(tx, own.key, State.DONE)
        records = await execution.accept()
    if any(each.state is State.OPEN for each in records):
        await execution.tell_of_wait(absence)
        return False
    return True


async def cancel_if_withdrawn(parts: Parts, event: Event, _expected: Expectation) -> None:
    """A request may have reached its machine in the very moment that this was cut off."""
    if isinstance(event, TaskQueued) and event.task.key:
        key = event.task.key.partition("/")[0]
        record = (await ledger.find(parts.db, key)).get(key)
        if record and record.state is State.WITHDRAWN:
            with suppress(UserError):
                await parts.runner.execute(CancelTask(event.group, event.task.id))


async def _requests(parts: Parts, line: Line) -> list[Record]:
    records = []
    for entry, admitted in line.values():
        has_task = any(VERBS[call.verb].is_task for call in admitted.reading.calls)
        if has_task and not await late.would_be_held(parts, entry):
            records += await Execution(parts, entry, admitted).accept()
    return [each for each in records if each.is_task and each.state is State.OPEN]
