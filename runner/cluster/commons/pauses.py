"""An operator's pause holds on every machine. Any other holds only where it arose."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from crewline.runner.cluster.commons.feed import Feed, send_all
from crewline.runner.cluster.peer import Peer
from crewline.runner.commands import PERSON, Command
from crewline.runner.errors import TooLarge
from crewline.runner.events import PauseChanged
from crewline.runner.messages.envelope import one_line
from crewline.runner.pausing.commands import (
    MAX_REASON_CHARACTERS,
    ListPauses,
    Pause,
    PauseAll,
    ResumeAll,
    on_all,
)
from crewline.runner.values import HUB

if TYPE_CHECKING:
    from crewline.runner.cluster.hub import Cluster
    from crewline.runner.cluster.uplink import Uplink

_MOST_PAUSES = 10


@dataclass(frozen=True)
class FollowPause(Command[None]):
    reason: str | None
    """None while the operator has paused nothing."""


@dataclass(frozen=True)
class ReportPauses(Command[None]):
    pauses: tuple[Pause, ...]


class HubPauses:
    def __init__(self, cluster: "Cluster") -> None:
        self._cluster = cluster
        self._parts = cluster.parts
        self._feeds: dict[str, Feed[FollowPause]] = {}
        self._reported: dict[str, tuple[Pause, ...]] = {}
        self._parts.pause.machine = HUB
        cluster.routes.answer(self)
        cluster.on_peer.append(self._meet)

    async def list_pauses(self, command: ListPauses) -> tuple[Pause, ...]:
        here = self._parts.pause.pauses
        pauses = [each if each.holder == PERSON else replace(each, runner=HUB) for each in here]
        pauses += (each for name in self._cluster.peers for each in self._reported.get(name, ()))
        return (*on_all(pauses), *(each for each in pauses if each.runner))

    async def pause_all(self, command: PauseAll) -> tuple[Pause, ...]:
        return await self._everywhere(command)

    async def resume_all(self, command: ResumeAll) -> tuple[Pause, ...]:
        return await self._everywhere(command)

    async def _everywhere(self, command: PauseAll | ResumeAll) -> tuple[Pause, ...]:
        await self._cluster.local.execute(command)
        await send_all(self._feeds[name] for name in self._cluster.peers)
        return await self.list_pauses(ListPauses())

    def _meet(self, peer: Peer) -> None:
        async def take(command: ReportPauses) -> None:
            if len(command.pauses) > _MOST_PAUSES:
                raise TooLarge(f"A machine has up to {_MOST_PAUSES} pauses.")
            pauses = tuple(_of_runner(each, peer.name) for each in command.pauses)
            if pauses != self._reported.get(peer.name, ()):
                self._reported[peer.name], peer.is_paused = pauses, bool(pauses)
                async with self._parts.db.write() as tx:
                    paused = (await self._operators()).reason is not None
                    await self._parts.journal.append(tx, PauseChanged("", paused))

        peer.link.serve_commands([ReportPauses], take)
        self._feeds[peer.name] = feed = Feed(peer.link, self._operators)
        peer.feeds.append(feed)

    async def _operators(self) -> FollowPause:
        reasons = (each.reason for each in self._parts.pause.pauses if each.holder == PERSON)
        return FollowPause(next(reasons, None))


def _of_runner(pause: Pause, runner: str) -> Pause:
    """Whoever holds it there, `crewline resume` here does not end it."""
    reason = one_line(pause.reason[:MAX_REASON_CHARACTERS])
    return Pause("machine", reason, pause.since if 0 < pause.since < 2**32 else 0, runner)


def on_runner(uplink: "Uplink") -> Feed[ReportPauses]:
    async def follow(command: FollowPause) -> None:
        reason = command.reason
        await uplink.local.execute(ResumeAll(HUB) if reason is None else PauseAll(reason, HUB))

    async def own() -> ReportPauses:
        return ReportPauses(tuple(each for each in uplink.parts.pause.pauses if each.holder != HUB))

    uplink.parts.pause.machine = uplink.link.name
    uplink.link.serve_commands([FollowPause], follow)
    return Feed(uplink.link, own)
