"""Turns the hosts that a thread wants into decisions: one at a time, and not too many."""

import asyncio
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from http import HTTPStatus
from weakref import WeakValueDictionary

from crewline.runner.decisions.inbox import Inbox
from crewline.runner.network.grants import EVERYWHERE, Grants
from crewline.runner.network.visitors import Standing, Visitor
from crewline.runner.pool import roster
from crewline.runner.sandbox.wire import Refusal
from crewline.runner.storage import Database, Row

GATHER_SECONDS = 0.5
MOST_HOSTS = 10
"""In one decision."""
MOST_AN_HOUR = 10
MOST_UNWELCOME_AN_HOUR = 3
"""Those that were not allowed."""
STALE_SECONDS = 600
"""A decision that is unanswered for so long gives way to one that has a new host too."""

_WHO = {"job": "a job", "set-up": "the set-up command", "check": "a check"}


@dataclass
class _Queue:
    turn: asyncio.Lock = field(default_factory=asyncio.Lock)
    hosts: list[str] = field(default_factory=list)


class Petitions:
    def __init__(
        self, db: Database, inbox: Inbox, grants: Grants, is_untrusted: Callable[[str], bool]
    ) -> None:
        """`is_untrusted` says whether a group's workspace has held an outsider's code."""
        self._db = db
        self._inbox = inbox
        self._grants = grants
        self._is_untrusted = is_untrusted
        self._queues = WeakValueDictionary[str, _Queue]()

    async def standing(self, visitor: Visitor) -> Standing | None:
        if visitor.service:
            name = f"service {visitor.service}"
            return Standing(name, name, "service", name, agent=name)
        checkout, group, top, agent = visitor.checkout, visitor.group or "", "", visitor.agent
        if agent:
            group = (await roster.member(self._db, agent)).group
        if row := await self._db.one(
            "SELECT top FROM groups WHERE id = ? AND NOT removed", (group,)
        ):
            top = row["top"] or group
            for each in dict.fromkeys((group, top)):
                theirs, _ = await roster.workspace_of(self._db, each)
                if self._is_untrusted(each) or (theirs and not theirs.trusted and not checkout):
                    return None
                checkout = checkout or theirs
            lead = await self._db.one(
                "SELECT id FROM agents WHERE group_id = ? AND NOT removed ORDER BY position",
                (group,),
            )
            agent = agent or (lead["id"] if lead else None)
        if not visitor.trusted or (checkout and not checkout.trusted):
            return None
        thread, agent = f"group {top}", agent if top and agent else ""
        if checkout is None:
            return Standing(thread, thread, "group", thread, group, agent)
        place, label = f"repository {checkout.repository}", checkout.name or checkout.repository
        return Standing(thread, place, "repository", label, group, agent)

    async def petition(self, visitor: Visitor, standing: Standing, host: str) -> int | None:
        def undecided(host: str) -> bool:
            return not self._grants.find(host, EVERYWHERE, standing.place, standing.thread)

        queue = self._queues.setdefault(standing.thread, _Queue())
        queue.hosts.append(host)
        try:
            async with queue.turn:
                recent = await self._recent(standing.thread)
                if not undecided(host):
                    return None
                standing_open = next((row for row in recent if row["state"] == "open"), None)
                earlier = standing_open["text"].split() if standing_open else []
                if standing_open and (host in earlier or _age(standing_open) < STALE_SECONDS):
                    return int(standing_open["number"])
                _check_pace(recent, host)
                await asyncio.sleep(GATHER_SECONDS)
                wanted = filter(undecided, dict.fromkeys([host, *queue.hosts, *earlier]))
                hosts = sorted(list(wanted)[:MOST_HOSTS])
                return await self._open(visitor, standing, hosts, standing_open) if hosts else None
        finally:
            queue.hosts.remove(host)

    async def _recent(self, thread: str) -> list[Row]:
        return await self._db.all(
            "SELECT number, state, text, created_at FROM host_requests JOIN decisions"
            " ON number = decision WHERE thread = ? ORDER BY decision DESC LIMIT ?",
            (thread, MOST_AN_HOUR),
        )

    async def _open(
        self, visitor: Visitor, standing: Standing, hosts: list[str], stale: Row | None
    ) -> int:
        async with self._db.write() as tx:
            if stale:
                reply = "A newer decision took its place."
                await self._inbox.settle(tx, stale["number"], "withdrawn", reply=reply)
            number = await self._inbox.hold_hosts(
                *(tx, standing.group, standing.agent, _WHO.get(visitor.what, ""), hosts),
                scopes=scopes_of(standing.noun),
            )
            await tx.run(
                "INSERT INTO host_requests VALUES (?, ?, ?, ?, ?)",
                (number, standing.thread, standing.place, standing.label, visitor.listens),
            )
        return number


def scopes_of(noun: str) -> tuple[str, str, str]:
    return "once", f"for this {noun}", "everywhere"


def _age(row: Row) -> float:
    return time.time() - float(row["created_at"])


def _check_pace(recent: list[Row], host: str) -> None:
    states = [row["state"] for row in recent if _age(row) < 3600]
    unwelcome = len(states) - states.count("allowed")
    if len(states) >= MOST_AN_HOUR or unwelcome >= MOST_UNWELCOME_AN_HOUR:
        raise Refusal(
            HTTPStatus.FORBIDDEN,
            f"{host} is not allowed, and the operator has been asked about enough hosts for this"
            " hour. Say in your answer which you need.",
        )
