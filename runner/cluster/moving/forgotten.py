"""Makes up for what a runner no longer knows, since it was restored or installed anew."""

import asyncio
import logging
from contextlib import suppress
from typing import TYPE_CHECKING

from crewline.runner import restoring
from crewline.runner.cluster import remote_tasks
from crewline.runner.cluster.peer import Peer
from crewline.runner.commands import GetGroup, ListGroups
from crewline.runner.errors import NotFound, Unreachable, UserError
from crewline.runner.tasks.commands import GetTask
from crewline.runner.waking import end_loops

if TYPE_CHECKING:
    from crewline.runner.cluster.hub import Cluster

log = logging.getLogger(__name__)


class RollCall:
    """Whenever a runner connects, it is asked for the groups and tasks that the hub has there."""

    def __init__(self, cluster: "Cluster") -> None:
        self._cluster = cluster
        self._moves = cluster.mover.moves
        self._calls: set[asyncio.Task[None]] = set()
        cluster.on_peer.append(lambda peer: peer.link.on_change(lambda: self._begin(peer)))
        cluster.scope.push_async_callback(lambda: end_loops(*self._calls))

    def _begin(self, peer: Peer) -> None:
        groups = [view.group.id for view in self._cluster.replica.live(peer.name)]
        if peer.link.present and groups:
            # Or a comment that has waited would open the group afresh, and replace its checkpoint.
            self._moves.door.close(groups)
            self._calls.add(call := asyncio.create_task(self._call(peer, groups)))
            call.add_done_callback(self._calls.discard)

    async def _call(self, peer: Peer, groups: list[str]) -> None:
        try:
            await peer.brief()
            # Not vetted, as only ids are read. It may have groups that a restored hub lacks.
            listed = await peer.link.call(ListGroups(sides=True, active=True))
            known = {group.id: {task.id for task in group.open_tasks} for group in listed}
            for group in groups:
                if not self._is_settled_on(peer, group):
                    continue
                if group in known or not await self._land_again(peer, group):
                    await self._fail_tasks(peer, group, known.get(group, set()))
        except Unreachable:
            pass
        except UserError as error:
            log.warning("The runner %s does not say what it has: %s", peer.name, error)
        finally:
            self._moves.door.open(groups)

    def _is_settled_on(self, peer: Peer, group: str) -> bool:
        top = self._cluster.directory.top_of(group)
        return peer.vetting.is_placed(group) and top not in self._moves.under_way

    async def _land_again(self, peer: Peer, group: str) -> bool:
        """A group that it lacks comes back as in a move. False if it is no such group."""
        placement = self._cluster.directory.placement(group)
        if placement is None or placement.parent or placement.standing:
            return False
        with suppress(NotFound):
            await peer.call(GetGroup(group))
            return False
        if self._is_settled_on(peer, group):
            await self._moves.switch(peer.name, group, peer.name, is_whole=False)
            self._cluster.mover.woken.set()
        return True

    async def _fail_tasks(self, peer: Peer, group: str, still_open: set[int]) -> None:
        for task in await remote_tasks.open_in(self._cluster.parts.db, group):
            if task.id not in still_open and await _has_forgotten(peer, task.id):
                await self._moves.write_off_forgotten(peer.name, task)


async def _has_forgotten(peer: Peer, task: int) -> bool:
    try:
        return (await peer.call(GetTask(task))).result == restoring.REASON
    except NotFound:
        return True
