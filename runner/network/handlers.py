"""Carries out decisions about hosts, lists them, and takes them back."""

import time
from dataclasses import dataclass

from crewline.runner.decisions.values import Decision
from crewline.runner.errors import NotFound, UserError
from crewline.runner.hosts import host_rule
from crewline.runner.network.commands import HostRule, ListHosts, RevokeHost
from crewline.runner.network.grants import EVERYWHERE, Grants
from crewline.runner.network.guard import Guard
from crewline.runner.storage import Database, Transaction

ONCE_SECONDS = 3600
DENIED_SECONDS = 24 * 3600


@dataclass(frozen=True)
class HostCommands:
    db: Database
    guard: Guard

    async def list_hosts(self, command: ListHosts) -> tuple[HostRule, ...]:
        configured = self.guard.settings().network.allow or ()
        in_config = (HostRule(host, True, "config", "everywhere") for host in configured)
        return (*in_config, *self.guard.grants.all())

    async def revoke_host(self, command: RevokeHost) -> tuple[HostRule, ...]:
        try:
            host = host_rule(command.host)
        except ValueError as error:
            raise UserError(f"That is no host: {error}.") from None
        if host in (self.guard.settings().network.allow or ()) and command.where is None:
            raise UserError(f"`{host}` is in `network.allow` in config.yaml. Remove it there.")
        rules = (each for each in self.guard.grants.all() if each.host == host)
        if not (found := tuple(each for each in rules if command.where in (None, each.where))):
            raise NotFound(f"No decision about `{host}` is in force. See `crewline host list`.")
        async with self.db.write() as tx:
            await self.guard.grants.remove(tx, host, command.where)
        return found


async def carry_out(tx: Transaction, grants: Grants, decision: Decision) -> bool:
    """Stores the outcome. True if the decision's agent is one to be told."""
    [asked] = await tx.all("SELECT * FROM host_requests WHERE decision = ?", (decision.number,))
    await grants.add(tx, *rules_for(decision, asked["thread"], asked["place"], asked["label"]))
    return bool(asked["listens"])


def rules_for(
    decision: Decision, thread: str, place: str, label: str
) -> tuple[str, list[HostRule]]:
    """What a settled decision means, and the key that it holds under."""
    allowed, (_, here, everywhere) = decision.state == "allowed", decision.options
    by, hosts = decision.by, decision.text.split()
    if allowed and decision.reply == everywhere:
        return EVERYWHERE, [HostRule(h, True, "everywhere", "everywhere", by) for h in hosts]
    if allowed and decision.reply == here:
        return place, [HostRule(h, True, "here", label, by) for h in hosts]
    until = time.time() + (ONCE_SECONDS if allowed else DENIED_SECONDS)
    why = "" if allowed else decision.reply
    return thread, [HostRule(host, allowed, "once", thread, by, until, why) for host in hosts]
