"""Keeps each decision's comment in step with the runner's events. Any step may be repeated."""

import asyncio
from collections.abc import Callable
from dataclasses import replace

from crewline.bot.commands.order import Parts
from crewline.bot.decisions import ballots, wording
from crewline.bot.github import Repository
from crewline.bot.publish import expectations
from crewline.bot.publish.expectations import Expectation
from crewline.bot.publish.wording import NOTICES_BODY, NOTICES_TITLE
from crewline.runner.decisions.values import Decision
from crewline.runner.events import DecisionOpened, DecisionSettled, Event


class Posting:
    def __init__(self, parts: Parts, on_open: Callable[[], None]) -> None:
        self._parts = parts
        self._outbox, self._filter = parts.publisher.outbox, parts.publisher.filter
        self._on_open = on_open

    async def follow(self, event: Event, expected: Expectation) -> None:
        if isinstance(event, DecisionOpened):
            await self._open(event.decision, expected)
        elif isinstance(event, DecisionSettled):
            await close_ballot(self._parts, event.decision)

    async def _open(self, decision: Decision, expected: Expectation) -> None:
        group = self._parts.publisher.expected_in(decision.group, decision.top)
        if decision.task_key:
            expected = await expectations.closest(self._parts.db, group, decision.task_key)
        thread, login = expected.subject.thread, expected.login
        origin = self._parts.repositories.get(thread.repository)
        private = bool(origin and origin.private)
        control = None if private else self._control()
        where = ""
        if control and origin:
            url = f"{self._parts.settings.url}/{origin.full_name}/issues/{thread.number}"
            where = f" in [{origin.full_name}#{thread.number}]({url})"
        form = await asyncio.to_thread(wording.form_for, decision, [login], where, self._filter)
        key, body = f"decision:{decision.number}", wording.while_open(decision, form)
        if private and form.is_whole and decision.kind == "plan" and decision.task_key:
            key = f"comment:outcome:{decision.task_key}"  # It stands in for the task's answer.
        async with self._parts.db.write() as tx:
            if private:
                await self._outbox.editable(tx, key, body, thread)
            else:
                pointer = wording.in_public(decision, login, in_control_repository=bool(control))
                await self._outbox.editable(
                    tx, f"{key}:public" if control else key, pointer, thread
                )
            if control:
                issue = f"notices:{control.id}"
                await self._outbox.issue(tx, control.id, issue, NOTICES_TITLE, NOTICES_BODY)
                await self._outbox.editable(tx, key, body, issue)
            is_shown = private or bool(control)
            form = form if is_shown else replace(form, matter="")
            await ballots.add(tx, decision, thread, key, form, watched=is_shown)
            if decision.kind in ("plan", "question", "network"):
                await expectations.add(tx, group, replace(expected, task_key=decision.next_task))
            tx.on_commit(self._on_open)

    def _control(self) -> Repository | None:
        return self._parts.repositories.private_named(self._parts.settings.control_repository)


async def close_ballot(parts: Parts, decision: Decision) -> None:
    outbox, in_public = parts.publisher.outbox, f"Decision {decision.number} was {decision.state}."
    async with parts.db.write() as tx:
        if found := await ballots.close(tx, decision.number):
            key, form = found
            body = wording.once_settled(decision, form, parts.publisher.filter)
            await outbox.rewrite(tx, key, body if form.matter else in_public)
            await outbox.rewrite(tx, f"{key}:public", in_public)
