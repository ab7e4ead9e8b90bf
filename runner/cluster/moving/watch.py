"""Which machines are away, lost or being emptied."""

import logging
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from pydantic import TypeAdapter

from crewline.runner.events import GroupChanged, RunnerChanged
from crewline.runner.locks import Locks
from crewline.runner.machines import RunnerState
from crewline.runner.phrases import count
from crewline.runner.values import Absence

if TYPE_CHECKING:
    from crewline.runner.cluster.hub import Cluster

log = logging.getLogger(__name__)

GRACE_SECONDS = 20.0
"""A restart of either side is over by then, and redraws no dashboard."""
_LONGEST_STEP_SECONDS = 5.0
"""A longer time between two looks is the hub's own standstill."""


@dataclass(frozen=True)
class Standing:
    away_since: float | None = None
    is_lost: bool = False
    is_revoked: bool = False
    drains: bool = False
    evacuates: bool = False
    """Its groups move at once, with or without it."""
    without_files: bool = False

    @property
    def state(self) -> RunnerState:
        if self.is_revoked:
            return "revoked"
        return "lost" if self.is_lost else "draining" if self.drains or self.evacuates else "ready"

    @property
    def absence(self) -> Absence | None:
        if self.is_lost or self.is_revoked:
            return "lost"
        return None if self.away_since is None else "away"


_STANDING = TypeAdapter(Standing)


class Watch:
    def __init__(self, cluster: "Cluster") -> None:
        self._cluster = cluster
        self._standings: dict[str, Standing] = {}
        self._silences: dict[str, tuple[float, float]] = {}
        """For how long each could have been heard and was not, and when that was counted."""
        self._turns = Locks()
        self.alarms: list[Callable[[str, str], object]] = []
        """Each is given the kind of alarm, and its text."""

    async def load(self) -> None:
        rows = await self._cluster.parts.db.all("SELECT * FROM standings")
        self._standings = {runner: _STANDING.validate_json(stored) for runner, stored in rows}

    def of(self, runner: str) -> Standing:
        return self._standings.get(runner, Standing())

    def being_emptied(self) -> list[str]:
        return [name for name, each in self._standings.items() if each.drains or each.evacuates]

    async def change(self, runner: str, **changes: Any) -> None:
        cluster = self._cluster
        async with self._turns[runner]:
            before = self.of(runner)
            if (after := replace(before, **changes)) == before:
                return
            # A group at rest is redrawn only for what a person must act on.
            matters = "lost" in (before.absence, after.absence)
            views = cluster.replica.live(runner) if before.absence != after.absence else ()
            busy = (v.group for v in views if matters or v.group.open_tasks)
            redrawn = dict.fromkeys(id for group in busy for id in (group.id, group.top) if id)
            news = RunnerChanged("", runner, "away" if after.absence == "away" else after.state)
            async with cluster.parts.db.write() as tx:
                await tx.run(
                    "REPLACE INTO standings VALUES (?, ?)", (runner, _STANDING.dump_json(after))
                )
                await cluster.directory.set_state(tx, runner, after.state)
                tx.on_commit(lambda: self._standings.update({runner: after}))
                await cluster.parts.journal.append(tx, news, *map(GroupChanged, redrawn))

    async def look(self) -> bool:
        """Whether one is silent and not yet lost, so that another look is due soon."""
        now, limit = time.monotonic(), self._cluster.settings.cluster.lost_minutes * 60
        silences = {}
        for name, peer in list(self._cluster.peers.items()):
            standing = self.of(name)
            if peer.link.present:
                await self._is_back(name, standing)
            elif peer.member.profile.capacity and not standing.is_lost:  # It has joined once.
                silent, at = self._silences.get(name, (0, now))
                step = min(now - at, _LONGEST_STEP_SECONDS)
                silent = silent + step if peer.link.is_listening else 0
                silences[name] = silent, now
                if silent >= min(GRACE_SECONDS, limit / 2) and standing.away_since is None:
                    await self.change(name, away_since=time.time() - silent)
                if silent >= limit:
                    await self._is_lost(name)
        self._silences = silences
        return bool(silences)

    async def _is_back(self, runner: str, standing: Standing) -> None:
        # A wish to move its groups without it has lost its reason, unless it is drained too.
        evacuates = standing.evacuates and standing.drains and standing.away_since is None
        wishes = {"evacuates": evacuates, "without_files": evacuates and standing.without_files}
        await self.change(runner, away_since=None, is_lost=False, **wishes)
        if standing.is_lost:
            log.info("The runner %s is back.", runner)
            self._sound("recovered", f"The runner {runner} is back.")

    async def _is_lost(self, runner: str) -> None:
        settings = self._cluster.settings.cluster
        evacuates = self.of(runner).evacuates or settings.move_when_lost
        await self.change(runner, is_lost=True, evacuates=evacuates)
        groups = sum(not view.group.parent for view in self._cluster.replica.live(runner))
        text = f"The runner {runner} is lost, with {count(groups, 'group')}."
        if groups and evacuates:
            text += " They are being moved."
        elif groups:
            text += f" To move them: crewline runner evacuate {runner}"
        log.warning("%s", text)
        self._sound("runner", text)

    def _sound(self, kind: str, text: str) -> None:
        for alarm in self.alarms:
            alarm(kind, text)
