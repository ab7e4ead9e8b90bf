"""Carries out one comment's calls. Any step may be repeated after a crash, to the same effect."""

import logging
from collections.abc import Sequence
from dataclasses import replace

from crewline.bot.commands import ledger, replies
from crewline.bot.commands.admission import Admitted
from crewline.bot.commands.language import VERBS
from crewline.bot.commands.ledger import Record, State
from crewline.bot.commands.order import Order, Parts
from crewline.bot.commands.parsing import REQUEST, Call
from crewline.bot.commands.threads import Binding
from crewline.bot.commands.verbs import Verb
from crewline.bot.github import Refused
from crewline.bot.intake import Entry, Kind
from crewline.bot.publish import Subject
from crewline.runner import audit
from crewline.runner.errors import Unreachable, UserError
from crewline.runner.storage import Transaction

log = logging.getLogger(__name__)

MAX_CALLS = 20

# If one of these fails, a task after it would go to an agent that the operator did not choose.
_CHOOSING = ("lead", "use", "add")


class Execution:
    def __init__(self, parts: Parts, entry: Entry, admitted: Admitted) -> None:
        self._parts = parts
        self._entry = entry
        self._admitted = admitted
        self._outbox = parts.publisher.outbox
        self._text = text = entry.happening
        self._subject = Subject(text.thread, text.kind, text.object_id, text.node_id)
        reading = admitted.reading
        self._calls = [call for call in reading.calls if _is_complete(call)]
        self._choice_failed = self._ran_before = False
        self._mistakes = {miss.typed: replies.did_you_mean(miss) for miss in reading.near_misses}
        for name in (call.verb for call in reading.calls if not _is_complete(call)):
            usage = replies.usage(VERBS[name].form, VERBS[name].example)
            self._mistakes[f"empty {name}"] = replies.NOTHING_TO_DO if name == REQUEST else usage
        if len(reading.calls) + len(reading.near_misses) > MAX_CALLS:
            self._calls, self._mistakes = [], {"many": replies.too_many(MAX_CALLS)}

    async def run(self) -> None:
        """Ends with the entry settled."""
        records = await self.accept()
        if self._ran_before:
            async with self._parts.db.write() as tx:
                await self._parts.inbox.settle(tx, self._entry.id, "ran before")
            return
        states = []
        for record in records:
            # Each time, as an earlier call may have bound the thread to another group.
            binding, call = await self._binding(), record.call
            with audit.through("github"):
                states.append(await self._perform(binding, call, record))
                self._audit(call, states[-1])
            self._choice_failed |= call.verb in _CHOOSING and states[-1] is State.FAILED
        await self._finish(states)

    async def accept(self) -> list[Record]:
        """Its calls, which are stored the first time. An edit of what has run has none."""
        nearby = await ledger.around(self._parts.db, self._entry)
        records = [record for record in nearby if record.subject == self._text.subject]
        self._ran_before = any(record.entry != self._entry.id for record in records)
        self._calls = [record.call for record in records] or self._calls
        if self._ran_before or not self._calls:
            return []
        return records or await self._store(await self._binding(), nearby)

    async def _binding(self) -> Binding:
        return await self._parts.threads.bind(self._admitted.repository, self._text)

    def _audit(self, call: Call, state: State) -> None:
        operator, text = self._admitted.operator, self._text
        audit.record(
            *(operator.login, call.verb, state),
            arguments=" ".join(call.args.values()),
            text=call.text,
            url=text.url,
            trace=text.subject,
            user_id=operator.id,
        )

    async def _store(self, binding: Binding, nearby: Sequence[Record]) -> list[Record]:
        parts, text = self._parts, self._text
        cap = parts.settings.tasks_per_thread_hour
        tasks = sum(each.is_task and each.state is not State.OVER_CAP for each in nearby)
        told = any(each.state is State.OVER_CAP for each in nearby)
        records = []
        async with parts.db.write() as tx:
            await self._outbox.react(tx, self._subject, "eyes")
            for position, call in enumerate(self._calls):
                key, is_task = f"{text.subject}:{position}", VERBS[call.verb].is_task
                record = Record(key, text.subject, self._entry.id, text.thread, is_task, call)
                if is_task and tasks >= cap:
                    record = replace(record, state=State.OVER_CAP)
                    if not told:
                        await self._reply(tx, key, self._to_operator(replies.over_cap(cap)))
                    told = True
                elif is_task:
                    tasks += 1
                    operator = self._admitted.operator
                    await parts.publisher.expect(tx, key, binding.group, self._subject, operator)
                await ledger.add(tx, record, text.at)
                records.append(record)
        return records

    async def _perform(self, binding: Binding, call: Call, record: Record) -> State:
        for tidy in tuple(self._parts.tidiers) if record.state is State.WITHDRAWN else ():
            await tidy(binding.group, record)
        if record.state is not State.OPEN:
            return record.state
        repository, operator = self._admitted.repository, self._admitted.operator
        order = Order(self._parts, repository, binding, self._entry, operator, record, call.text)
        if record.is_task and len(self._calls) > 1:
            async with self._parts.db.write() as tx:
                await order.expect(tx, record.key)  # Its group may have changed.
        state, reply = await self._handle(VERBS[call.verb], order)
        if self._text.kind is Kind.DELEGATION and state is State.DONE and call.verb in _CHOOSING:
            reply = None  # The operator did not ask for it, so it must not ring their phone.
        async with self._parts.db.write() as tx:
            await ledger.close(tx, record.key, state)
            if reply:
                await self._reply(tx, record.key, reply)
        return state

    async def _handle(self, verb: Verb, order: Order) -> tuple[State, str | None]:
        if verb.is_task and self._choice_failed:
            return State.FAILED, self._to_operator(replies.CHOICE_FAILED)
        try:
            reply = await verb.handler(order)
        except Unreachable:
            raise
        except Exception as error:
            return State.FAILED, self._explain(error)
        return State.DONE, reply and self._to_operator(reply)

    async def tell_of_wait(self, absence: Unreachable) -> None:
        """Once for a comment, however often it is tried."""
        text = self._discreet(replies.waits_for_runner(absence.runner))
        if any(VERBS[call.verb].is_task for call in self._calls):
            text = f"{text} {replies.WHILE_WAITING}"
        async with self._parts.db.write() as tx:
            await self.answer(tx, f"{self._text.subject}:waits", text)

    async def answer(self, tx: Transaction, key: str, text: str) -> None:
        await self._reply(tx, key, self._to_operator(text))

    async def fail(self, error: Exception) -> None:
        """Tell the operator of a failure outside any handler."""
        self._mistakes.clear()
        async with self._parts.db.write() as tx:
            await self._reply(tx, f"{self._text.subject}:failed", self._explain(error))
        await self._finish([State.FAILED])

    async def _finish(self, states: Sequence[State]) -> None:
        async with self._parts.db.write() as tx:
            if self._mistakes:
                key = f"{self._text.subject}:{'+'.join(self._mistakes)}"
                await self._reply(tx, key, self._to_operator("\n\n".join(self._mistakes.values())))
            if self._mistakes or any(state is not State.DONE for state in states):
                await self._outbox.react(tx, self._subject, "confused")
            elif not any(VERBS[call.verb].is_task for call in self._calls):
                await self._outbox.react(tx, self._subject, "rocket")
            await self._parts.inbox.settle(tx, self._entry.id, "ran" if states else "mistyped")

    def _explain(self, error: Exception) -> str:
        output = self._parts.publisher.filter
        match error:
            case UserError():
                return self._to_operator(output.markdown(self._discreet(str(error))))
            case Refused():
                return self._to_operator(replies.refused_by_github(output.inline(str(error))))
        log.error("The command at %s failed", self._text.url, exc_info=error)
        return self._to_operator(replies.OUR_FAULT)

    def _discreet(self, text: str) -> str:
        return text if self._admitted.repository.private else replies.without_runners_names(text)

    def _to_operator(self, text: str) -> str:
        return replies.to(self._admitted.operator.login, text)

    async def _reply(self, tx: Transaction, key: str, body: str) -> None:
        thread = self._text.thread
        await self._outbox.comment(tx, thread, f"reply:{key}", body, reply_to=self._subject)


def _is_complete(call: Call) -> bool:
    return not VERBS[call.verb].shape.lacks(call.args, call.text)
