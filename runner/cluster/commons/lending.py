"""Memory on the hub, for tasks elsewhere.

A runner says what circumstances its task is in. The audiences follow from those by the hub's
settings, and are then cut down to what the hub's own `warrants` give that group.
"""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from crewline.runner.cluster import remote_tasks
from crewline.runner.cluster.commons import warrants
from crewline.runner.cluster.commons.borrowing import (
    GetAgentsTask,
    GetCircumstances,
    GetNotes,
    GetRecount,
)
from crewline.runner.cluster.directory import Misplaced
from crewline.runner.cluster.peer import Peer
from crewline.runner.commands import MAX_TEXT_BYTES, PERSON
from crewline.runner.errors import NotFound, TooLarge, UserError
from crewline.runner.events import NotesReceived, TaskRecounted
from crewline.runner.memory import audiences, injection
from crewline.runner.memory.records import Records
from crewline.runner.memory.values import Audiences, Circumstances, Recount
from crewline.runner.offers import Asker
from crewline.runner.storage import Reader, Transaction
from crewline.runner.values import Checkout

if TYPE_CHECKING:
    from crewline.runner.cluster.hub import Cluster

_MOST_NAME_CHARACTERS = 200


class Lender(Records):
    def __init__(self, cluster: "Cluster") -> None:
        super().__init__(cluster.parts.db, lambda: cluster.settings)
        self._cluster = cluster
        self._directory = cluster.directory
        cluster.on_peer.append(self._meet)
        cluster.on_event[NotesReceived].append(self._received)
        cluster.on_event[TaskRecounted].append(self._recounted)

    async def of_task(self, task: int) -> Audiences:
        """While its runner cannot say, those that its group was last given."""
        if (runner := self._directory.runner_of_id(task)) is None:
            return await super().of_task(task)
        if (known := await remote_tasks.get(self._db, task)) is None:
            raise NotFound(f"There is no task {task}.")
        with suppress(UserError):
            claimed = await self._peer(runner).link.call(GetCircumstances(task))
            return (await self._vouch(self._db, runner, claimed))[1]
        return await self._last_given(known.group)

    async def of_group(self, group: str, checkout: Checkout | None = None) -> Audiences:
        if self._directory.runner_of(group) is None:
            return await super().of_group(group, checkout)
        top = self._directory.top_of(group)
        checkout = checkout or await warrants.last_checkout(self._db, group, top)
        return audiences.by_default(self._settings(), top, checkout)

    async def readable(self, asker: Asker) -> tuple[str, ...]:
        if (runner := asker.runner) is None:
            return await super().readable(asker)
        claimed = await self._peer(runner).link.call(GetAgentsTask(asker.group, asker.agent))
        claimed = claimed or Circumstances(0, asker.group, asker.top or asker.group)
        return (await self._vouch(self._db, runner, claimed))[1].read

    async def recount(self, task: int) -> tuple[Recount, Audiences]:
        if (runner := self._directory.runner_of_id(task)) is None:
            return await super().recount(task)
        claimed = await self._peer(runner).link.call(GetRecount(task))
        return await self._vouch_for_end(self._db, runner, claimed)

    async def busy_groups(self) -> Collection[str]:
        live = (
            view.group for name in self._cluster.peers for view in self._cluster.replica.live(name)
        )
        return {*await super().busy_groups(), *(g.top or g.id for g in live if g.open_tasks)}

    def _meet(self, peer: Peer) -> None:
        peer.link.serve_commands([GetNotes], partial(self._notes, peer))

    async def _notes(self, peer: Peer, command: GetNotes) -> str | None:
        want = command.want
        if not peer.member.has_id(want.circumstances.task):
            raise Misplaced(f"That task is not on the runner `{peer.name}`.")
        if max(map(len, (want.agent, want.session, want.tag))) > _MOST_NAME_CHARACTERS:
            raise TooLarge(f"A name has up to {_MOST_NAME_CHARACTERS} characters.")
        task, access = await self._vouch(self._db, peer.name, want.circumstances)
        # No runner's agent can pass for another machine's.
        want = replace(want, circumstances=task, agent=f"{peer.name}:{want.agent}")
        return await injection.give(self._cluster.parts, want, access.read)

    async def _received(self, tx: Transaction, runner: str, event: NotesReceived) -> None:
        if self._directory.runner_of_id(event.task_id) == runner:
            await injection.received(tx, event.task_id, event.session[:_MOST_NAME_CHARACTERS])

    async def _recounted(self, tx: Transaction, runner: str, event: TaskRecounted) -> None:
        learner = self._cluster.local.learner
        if learner.is_on:
            recount, access = await self._vouch_for_end(tx, runner, event.recount)
            await learner.take_in(tx, recount, access.write)

    async def _vouch(
        self, db: Reader, runner: str, claimed: Circumstances
    ) -> tuple[Circumstances, Audiences]:
        await self._directory.require(runner, claimed.top)
        if self._directory.top_of(claimed.top) != claimed.top:
            raise Misplaced(f"`{claimed.top}` is a side group.")
        audiences.check(claimed.asked)
        settings, rightful = (
            self._settings(),
            await warrants.handed(db, self._directory, claimed.top),
        )
        access = warrants.within(settings, rightful, audiences.of(settings, claimed))
        # The hub looks into that repository's mirror for the changed paths.
        known = {each.checkout.repository for each in rightful if each.checkout}
        if claimed.checkout and claimed.checkout.repository not in known:
            claimed = replace(claimed, checkout=None)
        return claimed, access

    async def _vouch_for_end(
        self, db: Reader, runner: str, claimed: Recount
    ) -> tuple[Recount, Audiences]:
        """Only words that came through the hub from a person can become a rule."""
        task, access = await self._vouch(db, runner, claimed.circumstances)
        ended = self._directory.runner_of_id(task.task) == runner and await remote_tasks.get(
            db, task.task
        )
        if not (ended and ended.ended_at):
            raise Misplaced(f"No such task has ended on the runner `{runner}`.")
        request, result = claimed.request[:MAX_TEXT_BYTES], claimed.result[:MAX_TEXT_BYTES]
        by_person = claimed.by_person and await warrants.are_persons_words(db, task.top, request)
        requester = PERSON if by_person else claimed.requester[:_MOST_NAME_CHARACTERS]
        return Recount(task, requester, request, result, by_person), access

    async def _last_given(self, group: str) -> Audiences:
        top = self._directory.top_of(group)
        rightful = await warrants.handed(self._db, self._directory, top)
        return audiences.of(self._settings(), rightful[-1]) if rightful else Audiences()

    def _peer(self, runner: str) -> Peer:
        if runner not in self._cluster.peers:
            raise UserError(f"That is on the runner `{runner}`, which has been revoked.")
        return self._cluster.peers[runner]
