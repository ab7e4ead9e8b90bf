"""Takes one write one step further, and records what came of it."""

import asyncio
import json
import logging
import re
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import Any

from crewline.bot.github import GitHub, GitHubError, RateLimited, Refused, Repository, Unanswered
from crewline.bot.publish.endpoints import Endpoints
from crewline.bot.publish.pacer import MEMORY
from crewline.bot.publish.pull_endpoints import PullEndpoints
from crewline.bot.publish.splitting import split
from crewline.bot.publish.writes import (
    ON_PULLS,
    OPENINGS,
    REACTIONS,
    REPEATABLE,
    REWRITTEN,
    Form,
    Write,
)
from crewline.runner import trail
from crewline.runner.storage import Database, Transaction

log = logging.getLogger(__name__)

LANDING_TIME = 10.0
"""GitHub gives up on a request after this long. Until then, one that was cut off may land."""
PATIENCE = 24 * 3600
"""How long a write waits for access that a person can restore."""

_GONE = (404, 410)
_CLOSED_FOR_GOOD = re.compile(r"locked|archived|disabled", re.IGNORECASE)
_GIVE_WAY_SECONDS = 0.006
"""Sending 👀 takes as long as handing the request to its agent, which therefore goes first."""


class Courier:
    def __init__(self, db: Database, github: GitHub, clock: Callable[[], float]) -> None:
        self._db = db
        self._github = github
        self._clock = clock
        self._pauses: dict[int | None, float] = {}
        self._was_restored = False
        self.listeners: list[Callable[[Write, str], None]] = []

    async def load(self) -> None:
        rows = await self._db.all("SELECT installation, until FROM outbox_pauses")
        self._pauses = {row["installation"]: row["until"] for row in rows}
        self._was_restored = await self._db.one("SELECT 1 FROM outbox_restores") is not None

    async def clock_put_back(self, seconds: float) -> None:
        """Or else each write that waits would wait that much longer."""
        self._pauses = {key: until - seconds for key, until in self._pauses.items()}
        async with self._db.write() as tx:
            await tx.run("UPDATE outbox_pauses SET until = until - ?", (seconds,))
            await tx.run(
                "UPDATE outbox SET not_before = min(not_before, :soon),"
                " doubt_until = min(doubt_until, :soon) WHERE state = 'pending'",
                {"soon": self._clock() + LANDING_TIME},
            )

    def paused_until(self, installation: int | None) -> float:
        return self._pauses.get(installation, 0)

    async def send(self, write: Write, repository: Repository) -> None:
        endpoints = self._endpoints(write, repository)
        async with self._attempt(write, repository):
            if write.form in REACTIONS:
                await self._react(write, endpoints)
            elif write.form in REWRITTEN:
                await self._show(write, endpoints)
            else:
                parts = await self._parts(write)
                async with self._db.write() as tx:
                    await self._announce(tx, write)
                posted = await endpoints.post(write, parts[write.parts_sent])
                await self._landed(write, posted, len(parts))

    async def look_for(self, write: Write, repository: Repository) -> None:
        """Find out whether an earlier POST landed, before it may be sent again."""
        async with self._attempt(write, repository):
            asked_at = self._clock()
            posted = await self._endpoints(write, repository).find(write, await self._body(write))
            if posted is None:
                may_land = write.doubt_until is not None and asked_at < write.doubt_until
                change = "not_before = doubt_until" if may_land else "doubt_until = NULL"
                async with self._db.write() as tx:
                    await _update(tx, write, change)
            elif write.form in REWRITTEN:
                # A check run has no body to compare, so it is written once more.
                shown = posted.get("body", "").removesuffix(f"\n\n{write.hidden_marker}")
                await self._first_shown(write, posted, shown)
            else:
                await self._landed(write, posted, len(await self._parts(write)))

    async def shed(self, write: Write) -> None:
        self._note(write, "shed", "is dropped")
        log.info("Dropped %s to stay within GitHub's limits", write.key)
        async with self._db.write() as tx:
            await _update(tx, write, "state = 'shed'")

    async def miss_repository(self, write: Write) -> None:
        await self._wait_for_access(write, 404, "The App is not installed on the repository.")

    def _endpoints(self, write: Write, repository: Repository) -> Endpoints:
        return (PullEndpoints if write.form in ON_PULLS else Endpoints)(self._github, repository)

    async def _react(self, write: Write, endpoints: Endpoints) -> None:
        if write.form is Form.ACKNOWLEDGEMENT:
            await asyncio.sleep(_GIVE_WAY_SECONDS)
        # A reaction can be repeated safely, so it does not wait for a commit before it leaves.
        try:
            await endpoints.react(write, await self._body(write))
        finally:
            async with self._db.write() as tx:
                await self.count(tx)
        async with self._db.write() as tx:
            await _update(tx, write, "state = 'sent'")
        self._note(write, "sent", "is on GitHub")

    async def _show(self, write: Write, endpoints: Endpoints) -> None:
        # The backup knows nothing of one that was posted after it.
        may_exist = self._was_restored and write.is_threads_dashboard and write.comment_id is None
        if may_exist and (found := await endpoints.find_dashboard(write)):
            await self._first_shown(write, found, "")
            return
        async with self._db.write() as tx:
            (row,) = await tx.all("SELECT state, body FROM outbox WHERE id = ?", (write.id,))
            if row["state"] != "pending":
                return
            await self._announce(tx, write)
        if write.comment_id is None:
            posted = await endpoints.post(write, row["body"])
            await self._first_shown(write, posted, row["body"])
            return
        try:
            await endpoints.edit(write, row["body"])
        except Refused as refusal:
            if refusal.status not in _GONE or write.is_issue_body:
                raise
            await self._shown(write, None, None, None)
        else:
            await self._shown(write, write.comment_id, write.node_id, row["body"])

    async def _announce(self, tx: Transaction, write: Write) -> None:
        """From here on, a restart must not assume that GitHub is as it was."""
        creates = write.comment_id is None and write.form not in REPEATABLE
        doubt_until = self._clock() + LANDING_TIME if creates else None
        await _update(tx, write, "shown = NULL, doubt_until = ?", doubt_until)
        await self.count(tx)

    async def count(self, tx: Transaction) -> None:
        now = self._clock()
        await tx.run("DELETE FROM outbox_history WHERE at < ?", (now - MEMORY,))
        await tx.run("INSERT INTO outbox_history VALUES (?)", (now,))

    async def _first_shown(self, write: Write, posted: dict[str, Any], body: str) -> None:
        landed = _described(write, posted)
        await self._shown(write, posted["id"], posted["node_id"], body, landed)

    async def _shown(
        self,
        write: Write,
        comment_id: int | None,
        node_id: str | None,
        body: str | None,
        landed: str | None = None,
    ) -> None:
        async with self._db.write() as tx:
            await _update(
                tx,
                write,
                f"{_SUCCEEDED}, comment_id = ?, node_id = ?, shown = ?,"
                " state = iif(body IS ?, 'sent', 'pending'), landed = coalesce(?, landed)",
                comment_id,
                node_id,
                body,
                body,
                landed,
            )
        if node_id:
            self._tell(write, node_id)

    def _tell(self, write: Write, node_id: str) -> None:
        for listener in self.listeners:
            listener(write, node_id)

    async def _landed(self, write: Write, posted: dict[str, Any], parts: int) -> None:
        async with self._db.write() as tx:
            await _update(tx, write, f"{_SUCCEEDED}, parts_sent = parts_sent + 1")
            await _update(tx, write, "landed = coalesce(landed, ?)", _described(write, posted))
            if write.form is Form.ISSUE or write.parts_sent + 1 >= parts:
                await _update(tx, write, "state = 'sent', body = ''")
            if write.form in OPENINGS:
                await _update(tx, write, "node_id = ?", posted["node_id"])
                tx.on_commit(lambda: self._tell(write, posted["node_id"]))
                await tx.run(
                    "UPDATE outbox SET number = :number WHERE id = :id OR parent = :id",
                    {"number": posted["number"], "id": write.id},
                )
        self._note(write, "sent", f"is on GitHub: {posted['html_url']}")

    def _note(self, write: Write, outcome: str, words: str) -> None:
        trace = write.subject.name if write.subject else trail.trace_in(write.key)
        seconds = (
            {"seconds": round(self._clock() - write.created_at, 3)} if outcome == "sent" else {}
        )
        message = f"Write {write.id} ({write.form}) {words}"
        trail.note(trace, "write", message, outcome=outcome, write=write.id, **seconds)

    async def _body(self, write: Write) -> str:
        (row,) = await self._db.all("SELECT body FROM outbox WHERE id = ?", (write.id,))
        return str(row["body"])

    async def _parts(self, write: Write) -> list[str]:
        body = await self._body(write)
        return [body] if write.form in ON_PULLS else await asyncio.to_thread(split, body)

    @asynccontextmanager
    async def _attempt(self, write: Write, repository: Repository) -> AsyncIterator[None]:
        try:
            yield
        except RateLimited as limit:
            await self._pause(write, repository.installation, limit.retry_after)
        except Refused as refusal:
            if refusal.status == 401:  # A new token can be refused for a few seconds.
                await self._retry(write, str(refusal))
            elif _may_pass(write, refusal):
                await self._wait_for_access(write, refusal.status, str(refusal))
            else:
                await self._give_up(write, refusal.status, str(refusal))
        except GitHubError as error:
            await self._retry(write, str(error), is_over=not isinstance(error, Unanswered))
        except Exception as error:
            log.exception("Could not send %s", write.key)
            await self._retry(write, type(error).__name__)

    async def _pause(self, write: Write, installation: int, seconds: float) -> None:
        log.warning("GitHub asked installation %d to wait %.0f s", installation, seconds)
        until = max(self.paused_until(installation), self._clock() + max(seconds, 1))
        self._pauses[installation] = until
        async with self._db.write() as tx:
            await tx.run("REPLACE INTO outbox_pauses VALUES (?, ?)", (installation, until))
            if write.doubt_until is None:  # This very request was turned away.
                await _update(tx, write, "doubt_until = NULL")

    async def _wait_for_access(self, write: Write, status: int, error: str) -> None:
        if write.failures and self._clock() - write.created_at > PATIENCE:
            await self._give_up(write, status, error)
        else:
            await self._retry(write, error, longest=900)

    async def _retry(
        self, write: Write, error: str, longest: float | None = None, *, is_over: bool = True
    ) -> None:
        # In an outage a comment's retries are reads. Those of the others use up the hour's writes.
        longest = longest or (60 if write.form in (Form.COMMENT, Form.PULL, Form.REVIEW) else 300)
        delay = min(longest, 2 ** min(write.failures, 10))
        log.warning("Will try %s again in %d s: %s", write.key, delay, error)
        self._note(write, "retried", f"failed, and is tried again in {delay:.0f} s")
        due = self._clock() + delay
        async with self._db.write() as tx:
            await _update(
                tx, write, "failures = failures + 1, error = ?, not_before = ?", error, due
            )
            if is_over and write.doubt_until is None:  # Then one look will settle it.
                await _update(tx, write, "doubt_until = min(doubt_until, not_before)")

    async def _give_up(self, write: Write, status: int, error: str) -> None:
        self._note(write, "refused", f"was refused with status {status}")
        log.log(
            logging.INFO if write.form in REACTIONS else logging.ERROR,  # People delete comments.
            "GitHub will not take %s (repository %d, #%s): %s It is kept as row %d of the outbox.",
            *(write.key, write.repository, write.number, error.rstrip(".") + ".", write.id),
        )
        async with self._db.write() as tx:
            await tx.run(
                "UPDATE outbox SET state = 'refused', status = :status, error = :error"
                " WHERE state = 'pending' AND :id IN (id, parent)",
                {"status": status, "error": error, "id": write.id},
            )
            if write.form is Form.COMMENT and write.subject:
                # 🚀 would point to an answer that is not there.
                await tx.run(
                    "UPDATE outbox SET state = 'shed'"
                    " WHERE state = 'pending' AND body = 'rocket' AND form = ? AND subject = ?",
                    (Form.VERDICT, write.subject.dump()),
                )
            if write.form is Form.ISSUE or write.parent:
                # Frees the issue's key, so that the next follow-up gets an issue that works.
                await tx.run(
                    "UPDATE outbox SET key = key || ':' || id WHERE id = ?",
                    (write.parent or write.id,),
                )


_SUCCEEDED = "doubt_until = NULL, failures = 0, error = NULL"


def _may_pass(write: Write, refusal: Refused) -> bool:
    """Whoever waits for a write on a pull request can tell a person what permission it lacks."""
    is_told = write.form in ON_PULLS and "not accessible" in refusal.message
    return refusal.status == 403 and not is_told and not _CLOSED_FOR_GOOD.search(refusal.message)


def _described(write: Write, posted: dict[str, Any]) -> str:
    """The fields of `Landed`."""
    ids = {"id": posted["id"], "node_id": posted["node_id"]}
    return json.dumps(ids | {"number": write.number or posted["number"], "url": posted["html_url"]})


async def _update(tx: Transaction, write: Write, change: str, *values: object) -> None:
    await tx.run(f"UPDATE outbox SET {change} WHERE id = ?", (*values, write.id))
