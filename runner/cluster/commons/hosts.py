"""The hub holds every rule about a host, and a runner a copy of those that concern it."""

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from crewline.runner.cluster.commons import warrants
from crewline.runner.cluster.commons.feed import Feed, send_all
from crewline.runner.cluster.peer import Peer
from crewline.runner.commands import Command
from crewline.runner.decisions.values import Decision
from crewline.runner.hosts import host_rule
from crewline.runner.network.commands import HostRule, RevokeHost
from crewline.runner.network.grants import EVERYWHERE
from crewline.runner.network.handlers import rules_for
from crewline.runner.network.petitions import MOST_HOSTS, scopes_of
from crewline.runner.storage import Transaction

if TYPE_CHECKING:
    from crewline.runner.cluster.hub import Cluster
    from crewline.runner.cluster.uplink import Uplink


@dataclass(frozen=True)
class FollowRules(Command[None]):
    rules: tuple[tuple[str, HostRule], ...]
    """Each with its key. They replace all that the runner has."""


class HubHosts:
    def __init__(self, cluster: "Cluster") -> None:
        self._cluster = cluster
        self._grants = cluster.parts.launcher.guard.grants
        self._feeds: dict[str, Feed[FollowRules]] = {}
        cluster.routes.answered[RevokeHost] = self._revoke
        cluster.on_peer.append(self._meet)

    async def carry_out(self, tx: Transaction, runner: str, decision: Decision) -> None:
        """For one that a person has settled here. Where it holds is by the hub's own records."""
        place = label = thread = f"{decision.agent[:200]} on {runner}"
        if decision.group:
            top = self._cluster.directory.top_of(decision.group)
            place = label = thread = f"group {top}"
            checkout = await warrants.last_checkout(tx, decision.group, top)
            if checkout and checkout.trusted and decision.options == scopes_of("repository"):
                place, label = (
                    f"repository {checkout.repository}",
                    checkout.name or checkout.repository,
                )
        await self._grants.add(tx, *rules_for(decision, thread, place, label))
        tx.on_commit(self._feeds[runner].start_over)  # It has made rules of its own from this.

    async def _revoke(self, command: RevokeHost) -> tuple[HostRule, ...]:
        revoked = await self._cluster.local.execute(command)
        await send_all(self._feeds[name] for name in self._cluster.peers)
        return revoked

    def _meet(self, peer: Peer) -> None:
        self._feeds[peer.name] = feed = Feed(peer.link, partial(self._rules_of, peer))
        peer.feeds.append(feed)

    async def _rules_of(self, peer: Peer) -> FollowRules:
        repositories, on = self._cluster.directory.repositories_of(peer.name), f" on {peer.name}"

        def concerns(key: str) -> bool:
            match key.partition(" "):
                case "repository", _, repository:
                    return repository in repositories
                case "group", _, group:
                    return peer.vetting.is_placed(group)
                case _:
                    return key == EVERYWHERE or key.endswith(on)

        rules = self._grants.by_key()
        return FollowRules(
            tuple((key.removesuffix(on), rule) for key, rule in rules if concerns(key))
        )


def is_well_formed(asked: Decision) -> bool:
    """If not, what a person chose may not be what they read."""
    nouns = ("repository", "group") if asked.group else ("service",)
    hosts = asked.text.split()
    try:
        are_hosts = len(hosts) <= MOST_HOSTS and all(
            host_rule(h) == h and "*" not in h for h in hosts
        )
    except ValueError:
        return False
    is_named = bool(asked.group) or asked.agent.startswith("service ")
    return are_hosts and is_named and asked.options in [scopes_of(noun) for noun in nouns]


def on_runner(uplink: "Uplink") -> None:
    async def follow(command: FollowRules) -> None:
        grants = uplink.parts.launcher.guard.grants
        if set(command.rules) != set(grants.by_key()):  # A write waits while the disk is full.
            async with uplink.parts.db.write() as tx:
                await grants.replace_all(tx, command.rules)

    uplink.link.serve_commands([FollowRules], follow)
