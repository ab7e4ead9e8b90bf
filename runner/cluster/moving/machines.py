"""Takes a step of a move on any machine, and sets a runner up to take them."""

from typing import TYPE_CHECKING, Any, cast

from crewline.runner.cluster.moving.landing import Landing
from crewline.runner.cluster.moving.leaving import Leaving
from crewline.runner.commands import Command, Result
from crewline.runner.dispatch import handlers_of
from crewline.runner.errors import Unreachable
from crewline.runner.events import Landed
from crewline.runner.storage import Transaction
from crewline.runner.values import HUB

if TYPE_CHECKING:
    from crewline.runner.cluster.hub import Cluster
    from crewline.runner.cluster.uplink import Uplink


class Machines:
    def __init__(self, cluster: "Cluster") -> None:
        async def has_heard(groups: list[str]) -> None:
            """The hub reads its own tables."""

        async def announce(tx: Transaction, event: Landed) -> None:
            await cluster.mover.moves.take_landing(tx, HUB, event)

        self._peers = cluster.peers
        self.leaving = Leaving(cluster.local, has_heard)
        self._here = handlers_of(self.leaving, Landing(cluster.local, announce))

    def is_present(self, name: str) -> bool:
        return name == HUB or (name in self._peers and self._peers[name].link.present)

    async def call(self, name: str, command: Command[Result]) -> Result:
        if name == HUB:
            return cast(Result, await self._here[type(command)](command))
        if name not in self._peers:
            raise Unreachable(f"The runner `{name}` is not connected.")
        return await self._peers[name].call(command)


def on_runner(uplink: "Uplink") -> None:
    relay = uplink.relay

    async def report(groups: list[str]) -> None:
        relay.packer.forget(groups)
        await relay.flush(*groups)

    async def execute(command: Command[Any]) -> Any:
        answer = await handlers[type(command)](command)
        await relay.flush()
        return answer

    leaving = Leaving(uplink.local, report)
    handlers = handlers_of(leaving, Landing(uplink.local, uplink.parts.journal.append))
    uplink.link.serve_commands(handlers, execute)
    uplink.link.on_change(leaving.let_go_on)
