"""Who calls a tool, as the hub makes it out. A runner's word counts only for its own work."""

from dataclasses import replace
from typing import TYPE_CHECKING

from crewline.runner.cluster.directory import Misplaced
from crewline.runner.cluster.peer import Peer
from crewline.runner.offers import Asker

if TYPE_CHECKING:
    from crewline.runner.cluster.hub import Cluster


async def verified(cluster: "Cluster", peer: Peer, claimed: Asker) -> Asker:
    """The runner has sent its news first, so the hub knows of the group and the agent."""
    directory = cluster.directory
    await directory.require(peer.name, claimed.group)
    await peer.vetting.check(claimed, takes_keys=True)
    view = cluster.replica.views.get(claimed.group)
    agents = view.group.agents if view else ()
    if not (agent := next((each for each in agents if each.id == claimed.agent), None)):
        raise Misplaced(f"The hub knows of no agent `{claimed.agent[:80]}` in `{claimed.group}`.")
    if claimed.task and claimed.task.group != claimed.group:
        raise Misplaced(f"Task {claimed.task.id} is not of the group `{claimed.group}`.")
    top = directory.top_of(claimed.group)
    return replace(
        claimed,
        role=agent.role.id if agent.role else None,
        is_lead=agent is agents[0],
        top=top if top != claimed.group else None,
        runner=peer.name,
    )
