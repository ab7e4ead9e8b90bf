"""Where a feature's two sides are plugged in, before either machine takes up its work."""

from typing import TYPE_CHECKING

from crewline.runner.cluster import files
from crewline.runner.cluster.calls import wiring as calls
from crewline.runner.cluster.checkpoints import keeping, sending
from crewline.runner.cluster.commons import wiring as commons
from crewline.runner.cluster.moving import machines as moving
from crewline.runner.cluster.moving.forgotten import RollCall
from crewline.runner.cluster.repositories import sides as repositories

if TYPE_CHECKING:
    from crewline.runner.cluster.hub import Cluster
    from crewline.runner.cluster.uplink import Uplink


def on_hub(cluster: "Cluster") -> None:
    """A feature may use `cluster.on_peer`, `on_open`, `scope`, `remote_terminal` and `routes`."""
    calls.on_hub(cluster)
    commons.on_hub(cluster)
    repositories.on_hub(cluster)
    files.on_hub(cluster)
    keeping.on_hub(cluster)
    RollCall(cluster)


def on_runner(uplink: "Uplink") -> None:
    """A feature may use `uplink.link.serve`, `on_open`, `scope`, `parts` and `local`."""
    calls.on_runner(uplink)
    commons.on_runner(uplink)
    repositories.on_runner(uplink)
    files.on_runner(uplink)
    sending.on_runner(uplink)
    moving.on_runner(uplink)
