"""One day's budget for all machines, by the hub's clock.

Runners report their totals, and are told what the others have spent. So the budget can be passed
by what is spent in about two seconds, or on a machine that is cut off. A thread's and a task's
budgets are counted where the thread is, and usage limits where the login is.
"""

import asyncio
import time
from contextlib import suppress
from dataclasses import astuple, dataclass
from datetime import date, timedelta
from functools import partial
from typing import TYPE_CHECKING, Annotated

from pydantic import Field

from crewline.runner.cluster.commons.feed import Feed
from crewline.runner.cluster.peer import Peer
from crewline.runner.commands import Command
from crewline.runner.errors import UserError
from crewline.runner.spending import meter
from crewline.runner.spending.commands import CheckHeadroom
from crewline.runner.spending.headroom import day_shortage
from crewline.runner.spending.report import MAX_DAYS
from crewline.runner.storage import Reader, Transaction

if TYPE_CHECKING:
    from crewline.runner.cluster.hub import Cluster
    from crewline.runner.cluster.uplink import Uplink

Tokens = Annotated[int, Field(ge=0, lt=2**46)]
Dollars = Annotated[float, Field(ge=0, lt=10**9)]

PACE_SECONDS = 1.0
_MOST_ROLES = 100
"""Of one machine on one day."""
_ENDED_SECONDS = 7 * 24 * 3600
_ASKING_SECONDS = 5


@dataclass(frozen=True)
class OfRole:
    day: date
    role: Annotated[str, Field(max_length=200)]
    tokens: Tokens
    dollars: Dollars


@dataclass(frozen=True)
class Tally:
    name: str
    """A group's id, or a date."""
    tokens: Tokens = 0
    dollars: Dollars = 0
    allowed_tokens: Tokens = 0
    allowed_dollars: Dollars = 0


@dataclass(frozen=True)
class ReportSpending(Command[None]):
    """Totals, so that none is counted twice."""

    roles: Annotated[tuple[OfRole, ...], Field(max_length=MAX_DAYS * _MOST_ROLES)]
    threads: Annotated[tuple[Tally, ...], Field(max_length=50_000)]


@dataclass(frozen=True)
class FollowDay(Command[None]):
    utc_offset: int
    others: Tally | None
    """What all other machines have spent today. None if there is no budget for a day."""


@dataclass(frozen=True)
class TakeThreadSpending(Command[None]):
    thread: Tally


class HubBudgets:
    def __init__(self, cluster: "Cluster") -> None:
        self._cluster = cluster
        self._db = cluster.parts.db
        self._feeds: dict[str, Feed[FollowDay]] = {}
        cluster.routes.answer(self)
        cluster.on_peer.append(self._meet)

    async def check_headroom(self, command: CheckHeadroom) -> str | None:
        """A new thread has room if any machine has."""
        cluster = self._cluster
        if command.group is None:
            peers = [peer for peer in cluster.peers.values() if peer.member.state == "ready"]
        else:
            peers = list(filter(None, [cluster.peer_of(command.group)]))
        if not peers:
            return await cluster.local.execute(command)
        if why := await day_shortage(self._db, cluster.settings):
            return why
        asking = [_ask(peer, command) for peer in peers]
        if command.group is None and cluster.settings.cluster.takes_work:
            asking.insert(0, cluster.local.execute(command))
        answers = await asyncio.gather(*asking)
        return answers[0] if all(answers) else None

    def _meet(self, peer: Peer) -> None:
        async def take(command: ReportSpending) -> None:
            await self._db.write_together(partial(self._take, peer, command))
            for name in self._cluster.peers.keys() - {peer.name} if self._has_budget() else ():
                self._feeds[name].stir()

        peer.link.serve_commands([ReportSpending], take)
        feed = Feed(peer.link, partial(self._day_for, peer.name), pace=PACE_SECONDS)
        self._feeds[peer.name] = feed
        peer.feeds.append(feed)

    async def _take(self, peer: Peer, report: ReportSpending, tx: Transaction) -> None:
        today = date.fromisoformat(await meter.today(tx))
        first, last = today - timedelta(MAX_DAYS), today + timedelta(1)
        roles = [each for each in report.roles if first <= each.day <= last]
        await tx.run_many(
            "INSERT INTO runner_spending SELECT ?1, ?2, ?3, ?4, ?5 WHERE"
            " (SELECT count(*) FROM runner_spending WHERE (day, runner) = (?1, ?2) AND role != ?3)"
            f" < {_MOST_ROLES} ON CONFLICT DO UPDATE SET"
            " tokens = max(tokens, excluded.tokens), dollars = max(dollars, excluded.dollars)",
            [(str(each.day), peer.name, each.role, each.tokens, each.dollars) for each in roles],
        )
        await tx.run_many(
            "INSERT INTO spending (scope, name, tokens, dollars, other_tokens, other_dollars)"
            " SELECT 'day', ?1, 0, 0, total(tokens), total(dollars) FROM runner_spending"
            " WHERE day = ?1 ON CONFLICT DO UPDATE SET"
            " other_tokens = excluded.other_tokens, other_dollars = excluded.other_dollars",
            [(str(day),) for day in {each.day for each in roles}],
        )
        await _raise_threads(tx, [t for t in report.threads if peer.vetting.is_placed(t.name)])

    def _has_budget(self) -> bool:
        budget = self._cluster.settings.budgets.day
        return bool(budget.tokens or budget.dollars)

    async def _day_for(self, runner: str) -> FollowDay:
        row = self._has_budget() and await self._db.one(
            "SELECT name, CAST(s.tokens + other_tokens - total(r.tokens) AS INTEGER),"
            " max(s.dollars + other_dollars - total(r.dollars), 0), allowed_tokens, allowed_dollars"
            " FROM spending s LEFT JOIN runner_spending r ON r.day = name AND r.runner = ?"
            " WHERE scope = 'day' AND name = ? GROUP BY name",
            (runner, await meter.today(self._db)),
        )
        return FollowDay(time.localtime().tm_gmtoff, Tally(*row) if row else None)


async def carry_thread_spending(cluster: "Cluster", group: str, to: Peer) -> None:
    """For a top group that moves. It is safe to repeat. The hub has the figures anyway."""
    for tally in await _threads(cluster.parts.db, "name = ?", group):
        await to.call(TakeThreadSpending(tally))


class RunnerBudgets:
    def __init__(self, uplink: "Uplink") -> None:
        self._uplink = uplink
        self._db = uplink.parts.db
        self.feed = Feed(uplink.link, self._totals, pace=PACE_SECONDS, since=_changed)
        uplink.link.serve(self)

    async def follow_day(self, command: FollowDay) -> None:
        async with self._db.write() as tx:
            await tx.run("DELETE FROM spending_zone")
            await tx.run("INSERT INTO spending_zone VALUES (?)", (command.utc_offset,))
            if not (others := command.others):
                return
            await tx.run(
                "INSERT INTO spending (scope, name, tokens, dollars, other_tokens, other_dollars)"
                " VALUES ('day', :name, 0, 0, :tokens, :dollars)"
                " ON CONFLICT DO UPDATE SET other_tokens = :tokens, other_dollars = :dollars",
                vars(others),
            )
            if await tx.all(
                "UPDATE spending SET allowed_tokens = max(allowed_tokens, :allowed_tokens),"
                " allowed_dollars = max(allowed_dollars, :allowed_dollars)"
                " WHERE scope = 'day' AND name = :name"
                " AND (allowed_tokens < :allowed_tokens OR allowed_dollars < :allowed_dollars)"
                " RETURNING 1",
                vars(others),
            ):
                tx.on_commit(self._uplink.local.drivers.wake_all)

    async def take_thread_spending(self, command: TakeThreadSpending) -> None:
        async with self._db.write() as tx:
            await _raise_threads(tx, [command.thread])

    async def _totals(self) -> ReportSpending:
        since = f"date('now', '-{MAX_DAYS} days')"
        rows = await self._db.all(f"SELECT * FROM role_spending WHERE day > {since}")
        roles = tuple(OfRole(date.fromisoformat(day), *rest) for day, *rest in rows)
        lately = "name NOT IN (SELECT group_id FROM endings WHERE ended_at < ?)"
        return ReportSpending(roles, await _threads(self._db, lately, time.time() - _ENDED_SECONDS))


def _changed(now: ReportSpending, before: ReportSpending) -> ReportSpending:
    return ReportSpending(
        tuple(set(now.roles) - set(before.roles)), tuple(set(now.threads) - set(before.threads))
    )


async def _ask(peer: Peer, command: CheckHeadroom) -> str | None:
    with suppress(UserError, TimeoutError):
        async with asyncio.timeout(_ASKING_SECONDS):
            why = await peer.call(command)
            return why and f"On `{peer.name}`: {why[:200]}"
    return f"The runner `{peer.name}` does not answer."


async def _threads(db: Reader, where: str, value: object) -> tuple[Tally, ...]:
    rows = await db.all(
        "SELECT name, tokens, dollars, allowed_tokens, allowed_dollars FROM spending"
        f" WHERE scope = 'thread' AND {where}",
        (value,),
    )
    return tuple(Tally(*row) for row in rows)


async def _raise_threads(tx: Transaction, threads: list[Tally]) -> None:
    await tx.run_many(
        "INSERT INTO spending (scope, name, tokens, dollars, allowed_tokens, allowed_dollars)"
        " VALUES ('thread', ?1, ?2, ?3, ?4, ?5) ON CONFLICT DO UPDATE SET"
        " tokens = max(tokens, ?2), dollars = max(dollars, ?3),"
        " allowed_tokens = max(allowed_tokens, ?4), allowed_dollars = max(allowed_dollars, ?5)",
        [astuple(each) for each in threads],
    )
