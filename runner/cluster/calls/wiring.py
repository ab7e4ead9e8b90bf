"""Plugs both sides in."""

from typing import TYPE_CHECKING, Any

from crewline.runner.cluster.calls.concealing import concealed
from crewline.runner.cluster.calls.hub_side import Herald, HubSide
from crewline.runner.cluster.calls.runner_side import HubStandIn
from crewline.runner.cluster.calls.terminals import OpenTerminal, remote_terminal, serve_terminals
from crewline.runner.cluster.peer import Peer
from crewline.runner.commands import Command, ReadScreen
from crewline.runner.jobs.commands import GetJob, ListJobs, StopJob
from crewline.runner.transcripts.commands import ExportTranscript, ReadTranscript, SearchTranscript

if TYPE_CHECKING:
    from crewline.runner.cluster.hub import Cluster
    from crewline.runner.cluster.uplink import Uplink

_WATCHING: tuple[type[Command[Any]], ...] = (
    *(ReadScreen, ReadTranscript, SearchTranscript, ExportTranscript),
    *(GetJob, StopJob, ListJobs),
)


def on_hub(cluster: "Cluster") -> None:
    async def watch(peer: Peer, command: Command[Any]) -> Any:
        """The runner has masked its own secrets, and is never told the hub's."""
        answer, hosts = await peer.call(command), await cluster.parts.host.secrets()
        return concealed(answer, cluster.secrets() | hosts.values)

    for kind in _WATCHING:
        cluster.routes.take_over(kind, watch)
    cluster.local.gateway.execute_for_operator = cluster.execute
    cluster.remote_terminal = lambda peer, agent, sizing: remote_terminal(
        peer.link, OpenTerminal(agent, sizing), cluster.parts.launcher.places.runtime
    )
    herald = Herald(cluster)
    cluster.scope.push_async_callback(herald.close)
    cluster.on_peer += [lambda peer: peer.link.serve(HubSide(cluster, peer)), herald.add]


def on_runner(uplink: "Uplink") -> None:
    link, local = uplink.link, uplink.local
    link.outgoing = lambda value: concealed(value, local.secrets())
    serve_terminals(link, local)
    hub = HubStandIn(link, uplink.relay, local.owners, uplink.parts.launcher.places.state)
    local.attach(hub)
    local.gateway.toolbox = hub
    uplink.on_open.append(hub.serve_owners)
