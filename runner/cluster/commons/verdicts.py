"""Decisions on a runner that bind other machines too: a host, or more of the day's budget.

A runner's word that one was allowed counts for nothing. The hub keeps the question as it was first
put, notes a person's answer before passing it on, and acts when the runner reports that outcome.
"""

from dataclasses import replace
from typing import TYPE_CHECKING

from pydantic import TypeAdapter

from crewline.runner.cluster.commons import hosts
from crewline.runner.cluster.peer import Peer
from crewline.runner.decisions.commands import Allow, Deny
from crewline.runner.decisions.values import Decision
from crewline.runner.events import DecisionOpened, DecisionSettled
from crewline.runner.spending import meter
from crewline.runner.spending.parking import is_about_the_day
from crewline.runner.storage import Schema, Transaction

if TYPE_CHECKING:
    from crewline.runner.cluster.hub import Cluster

SCHEMA = Schema(
    "cluster-verdicts",
    [
        """
        CREATE TABLE binding_decisions (number INTEGER PRIMARY KEY, asked TEXT NOT NULL);
        CREATE TABLE passed_verdicts (
            number INTEGER NOT NULL REFERENCES binding_decisions ON DELETE CASCADE,
            state TEXT NOT NULL,
            reply TEXT NOT NULL,
            settled_by TEXT NOT NULL,
            PRIMARY KEY (number, state, reply, settled_by)
        ) WITHOUT ROWID;
        """
    ],
)

_DECISION = TypeAdapter(Decision)
_ASKED = "SELECT asked FROM binding_decisions WHERE number = ?"


class Verdicts:
    def __init__(self, cluster: "Cluster", rules: hosts.HubHosts) -> None:
        self._cluster = cluster
        self._rules = rules
        cluster.on_event[DecisionOpened].append(self._opened)
        cluster.on_event[DecisionSettled].append(self._settled)
        cluster.routes.take_over(Allow, self._pass_on)
        cluster.routes.take_over(Deny, self._pass_on)

    async def _opened(self, tx: Transaction, runner: str, event: DecisionOpened) -> None:
        asked = event.decision
        if is_about_the_day(asked) or (asked.kind == "network" and hosts.is_well_formed(asked)):
            row = asked.number, _DECISION.dump_json(asked)
            await tx.run("INSERT OR IGNORE INTO binding_decisions VALUES (?, ?)", row)

    async def _pass_on(self, peer: Peer, command: Allow | Deny) -> Decision:
        db = self._cluster.parts.db
        if (row := await db.one(_ASKED, (command.number,))) and self._is_shown(
            asked := _DECISION.validate_json(row[0])
        ):
            async with db.write() as tx:
                await tx.run(
                    "INSERT OR IGNORE INTO passed_verdicts"
                    " SELECT number, ?, ?, ? FROM binding_decisions WHERE number = ?",
                    (*_outcome(asked, command), command.by, command.number),
                )
        return await peer.call(command)

    def _is_shown(self, asked: Decision) -> bool:
        """Lists show the runner's latest word, and the person may have read that."""
        listed = (each for each in self._cluster.replica.decisions(None))
        return all(
            (each.group, each.text, each.options) == (asked.group, asked.text, asked.options)
            for each in listed
            if each.number == asked.number
        )

    async def _settled(self, tx: Transaction, runner: str, event: DecisionSettled) -> None:
        said, parts = event.decision, self._cluster.parts
        row = await tx.one(
            f"{_ASKED} AND number IN"
            " (SELECT number FROM passed_verdicts WHERE (state, reply, settled_by) = (?, ?, ?))",
            (said.number, said.state, said.reply, said.by),
        )
        await tx.run("DELETE FROM binding_decisions WHERE number = ?", (said.number,))
        if row is None:
            return
        asked = _DECISION.validate_json(row[0])
        if asked.kind == "network":
            settled = replace(asked, state=said.state, reply=said.reply, by=said.by)
            await self._rules.carry_out(tx, runner, settled)
        elif said.state == "allowed":
            await meter.allow_again(tx, f"day:{await meter.today(tx)}")
            tx.on_commit(parts.commons_changed)
            tx.on_commit(self._cluster.local.drivers.wake_all)


def _outcome(asked: Decision, command: Allow | Deny) -> tuple[str, str]:
    if isinstance(command, Deny):
        return "denied", command.why.strip()
    return "allowed", command.scope_among(asked.options) if asked.kind == "network" else ""
