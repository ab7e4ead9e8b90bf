"""What a person can ask of the mover."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from crewline.runner.errors import UserError
from crewline.runner.machines import DrainRunner, EvacuateRunner, ListRunners, Machine, ResumeRunner
from crewline.runner.names import unknown
from crewline.runner.values import HUB

if TYPE_CHECKING:
    from crewline.runner.cluster.hub import Cluster


@dataclass(frozen=True)
class Orders:
    cluster: "Cluster"

    async def drain_runner(self, command: DrainRunner) -> Machine:
        return await self._order(command.runner, drains=True)

    async def evacuate_runner(self, command: EvacuateRunner) -> Machine:
        runner, mover = command.runner, self.cluster.mover
        peer = self.cluster.peers.get(runner)
        # One that is away takes work again when it is back.
        drains = mover.watch.of(runner).drains or runner == HUB or bool(peer and peer.link.present)
        without_files = command.without_files
        return await self._order(runner, evacuates=True, drains=drains, without_files=without_files)

    async def resume_runner(self, command: ResumeRunner) -> Machine:
        if self.cluster.mover.watch.of(command.runner).is_revoked:
            raise UserError(f"`{command.runner}` has been revoked. Invite it again.")
        return await self._order(command.runner, drains=False, evacuates=False, without_files=False)

    async def _order(self, runner: str, **changes: bool) -> Machine:
        mover = self.cluster.mover
        before = await self._machine(runner)
        await mover.order(runner, **changes)
        await mover.survey(runner)
        machines = await self.cluster.execute(ListRunners())
        return next((each for each in machines if each.name == runner), before)

    async def _machine(self, runner: str) -> Machine:
        machines = {each.name: each for each in await self.cluster.execute(ListRunners())}
        if runner not in machines:
            raise unknown("runner", runner, machines)
        return machines[runner]
