"""Drains the inbox: in order within a thread, and with no thread waiting for another.

The one exception to the order is `overtaking`.
"""

import asyncio
import logging
import sqlite3
from collections import deque
from collections.abc import Awaitable, Callable
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, field
from itertools import count, takewhile
from typing import NoReturn

from crewline.bot.commands import late, overtaking
from crewline.bot.commands.admission import Admitted, Dismissed, admit
from crewline.bot.commands.execution import Execution
from crewline.bot.commands.order import Parts
from crewline.bot.commands.retrying import LONGEST_PAUSE, pause_after
from crewline.bot.github import Refused, Thread
from crewline.bot.intake import Entry, Happening
from crewline.runner import pulse
from crewline.runner.errors import Unreachable

log = logging.getLogger(__name__)

_READING = "reading the inbox"


@dataclass
class _Queue:
    entries: deque[Entry] = field(default_factory=deque)
    """The first is the one in hand."""
    verdicts: dict[int, Admitted | Dismissed] = field(default_factory=dict)
    """Of those that have been looked at during a wait. In its turn, each is read anew."""
    stirred: asyncio.Event = field(default_factory=asyncio.Event)


class Dispatcher:
    def __init__(self, parts: Parts) -> None:
        self._parts = parts
        self.listeners: list[Callable[[Happening], Awaitable[None]]] = []
        """Each hears of an entry before it is settled, and again if a crash cuts that short."""
        self.on_settled: Callable[[], object] = lambda: None
        self._queues: dict[Thread, _Queue] = {}

    async def run(self) -> NoReturn:
        with pulse.finding_due(self._due):
            await self._read_on()

    async def _due(self) -> list[pulse.Due]:
        inbox = self._parts.inbox
        return [pulse.Due("intake", _READING, inbox.wake)] if await inbox.has_pending() else []

    async def _read_on(self) -> NoReturn:
        taken: set[int] = set()
        async with asyncio.TaskGroup() as workers:
            while True:
                try:
                    with pulse.step("intake", _READING):
                        entries = await self._parts.inbox.pending()
                except sqlite3.Error:
                    log.exception("The inbox cannot be read")
                    await asyncio.sleep(LONGEST_PAUSE)
                    continue
                for entry in (entry for entry in entries if entry.id not in taken):
                    thread = entry.happening.thread
                    if thread not in self._queues:
                        self._queues[thread] = _Queue()
                        workers.create_task(self._drain(thread))
                    self._queues[thread].entries.append(entry)
                    self._queues[thread].stirred.set()
                taken = {entry.id for entry in entries}
                await self._parts.inbox.arrived()

    async def _drain(self, thread: Thread) -> None:
        queue = self._queues[thread]
        while queue.entries:
            entry = queue.entries[0]
            for failures in count():
                try:
                    try:
                        with _step(entry):
                            await self._dispatch(entry)
                        break
                    except Unreachable as absence:
                        await self._wait(queue, absence)
                except Exception:
                    log.exception("%s cannot be settled yet", entry.happening.url)
                    await asyncio.sleep(pause_after(failures))
            queue.entries.popleft()
            self.on_settled()
        del self._queues[thread]

    async def _wait(self, queue: _Queue, absence: Unreachable) -> None:
        """Returns when the entry in hand is worth another try. Meanwhile others may overtake it."""
        back = asyncio.create_task(self._parts.runner.until_back(absence))
        back.add_done_callback(lambda _: queue.stirred.set())
        try:
            while not back.done():
                queue.stirred.clear()
                for entry in [each for each in queue.entries if each.id not in queue.verdicts]:
                    with _step(entry):
                        if await self._try_early(queue, entry, absence):
                            return
                await queue.stirred.wait()
        finally:
            back.cancel()

    async def _try_early(self, queue: _Queue, entry: Entry, absence: Unreachable) -> bool:
        """True if it may have withdrawn the entry in hand."""
        parts, verdict = self._parts, await self._admit(entry)
        ahead = list(takewhile(lambda each: each is not entry, queue.entries))
        # An edit must not run in the place of what it edits.
        may_pass = bool(ahead) and all(
            each.happening.subject != entry.happening.subject for each in ahead
        )
        if isinstance(verdict, Dismissed):
            goes, withdraws = may_pass and verdict.outcome == "refused", False
        else:
            may_pass = may_pass and not await late.would_be_held(parts, entry)
            goes = may_pass and overtaking.only_looks(verdict)
            if withdraws := may_pass and overtaking.withdraws(verdict):
                line = {
                    each.id: (each, earlier)
                    for each in ahead
                    if isinstance(earlier := queue.verdicts[each.id], Admitted)
                }
                goes = await overtaking.withdraw(parts, entry, verdict, line, absence)
        if goes:
            with suppress(Unreachable):
                await self._dispatch(entry, verdict)
                queue.entries.remove(entry)
        queue.verdicts[entry.id] = verdict
        return withdraws

    async def _dispatch(self, entry: Entry, verdict: Admitted | Dismissed | None = None) -> None:
        """A storage fault, such as a full disk, is raised, so that the entry is tried again."""
        await self._parts.publisher.plugins_settled()  # Or their verbs would read as requests.
        await self._parts.threads.follow(entry.happening)
        for listener in self.listeners:
            await listener(entry.happening)
        verdict = verdict or await self._admit(entry)
        if isinstance(verdict, Dismissed):
            async with self._parts.db.write() as tx:
                await self._parts.inbox.settle(tx, entry.id, verdict.outcome, verdict.reason)
            return
        calls = verdict.reading.calls
        if late.predates_restore(self._parts, entry):
            await late.settle_after_restore(self._parts, entry, verdict.operator, bool(calls))
            return
        if calls and await late.held_back(self._parts, entry, verdict.operator):
            return
        if any(call.verb == late.CONFIRM for call in calls):
            for held in await late.release(self._parts, entry):
                if isinstance(admitted := await self._admit(held), Admitted):
                    await self._execute(held, admitted)
        await self._execute(entry, verdict)

    async def _execute(self, entry: Entry, admitted: Admitted) -> None:
        execution = Execution(self._parts, entry, admitted)
        try:
            await execution.run()
        except Unreachable as absence:
            await execution.tell_of_wait(absence)
            raise
        except sqlite3.OperationalError:
            raise
        except Exception as error:
            await execution.fail(error)

    async def _admit(self, entry: Entry) -> Admitted | Dismissed:
        # No reply on failure: it is not known yet that an operator wrote this.
        try:
            return await admit(self._parts, entry)
        except sqlite3.OperationalError:
            raise
        except Refused as error:
            log.error("Cannot tell whether %s is a command. %s", entry.happening.url, error)
        except Exception:
            log.exception("Cannot tell whether %s is a command", entry.happening.url)
        return Dismissed("an error kept it from being read: see the log", "undecided")


def _step(entry: Entry) -> AbstractContextManager[None]:
    return pulse.step("intake", f"inbox entry {entry.id}", may_queue=True)
