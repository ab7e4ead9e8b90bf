"""Puts a service's decisions to the operators on the overview, since a service has no thread."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from crewline.bot.commands.order import Parts
from crewline.bot.decisions import ballots, wording
from crewline.bot.decisions.posting import close_ballot
from crewline.bot.github import Repository, Thread
from crewline.runner.decisions.values import Decision
from crewline.runner.events import DecisionSettled, Event


class ServiceAsks:
    def __init__(self, parts: Parts) -> None:
        self.on_open: Callable[[], None] = lambda: None
        self._parts = parts
        self._posted: set[int] | None = None
        """None until those from before the start have been looked at."""

    async def follow(self, event: Event) -> None:
        if isinstance(event, DecisionSettled) and not event.group:
            await close_ballot(self._parts, event.decision)

    async def look(
        self, control: Repository, thread: Thread, standing: Sequence[Decision], *, is_behind: bool
    ) -> None:
        """`standing` holds all open decisions. While `follow` is behind, it may yet hear of one."""
        asked = {each.number: each for each in standing if not each.group}
        if self._posted is None or self._posted - asked.keys():
            if is_behind:
                return
            for ballot in await ballots.in_thread(self._parts.db, thread):
                if not (ballot.decision.group or ballot.decision.number in asked):
                    why = "It was settled elsewhere."  # And its event was missed.
                    gone = replace(ballot.decision, state="withdrawn", reply=why)
                    await close_ballot(self._parts, gone)
        for number in sorted(asked.keys() - (self._posted or set())):
            await self._open(control, thread, asked[number])
        self._posted = set(asked)

    async def _open(self, control: Repository, thread: Thread, decision: Decision) -> None:
        parts, key = self._parts, f"decision:{decision.number}"
        logins = await parts.operators.logins(control)
        form = wording.form_for(decision, logins, "", parts.publisher.filter)
        async with parts.db.write() as tx:
            body = wording.while_open(decision, form)
            await parts.publisher.outbox.editable(tx, key, body, thread)
            await ballots.add(tx, decision, thread, key, form, watched=True)
            tx.on_commit(self.on_open)
