"""Turns the adding of a label into a request in the inbox.

A poll shows a thread's labels, but not who added them, and a webhook gives the labelling no id.
So either source only marks the thread, and its list of events says the rest.
"""

import asyncio
import logging
import time
from collections.abc import Iterable
from dataclasses import replace
from typing import NoReturn

from crewline.bot.commands.language import grammar
from crewline.bot.commands.order import Parts
from crewline.bot.commands.parsing import parse
from crewline.bot.commands.retrying import pause_after
from crewline.bot.github import GitHubError, Json, Refused, Repository, Thread, User, timestamp
from crewline.bot.intake import Happening, Kind, payloads
from crewline.bot.triggers.forms import read_form
from crewline.runner.storage import Row, Schema, Transaction

log = logging.getLogger(__name__)

SCHEMA = Schema(
    "label_triggers",
    [
        """
        -- Since when each has been configured, by this machine's clock.
        CREATE TABLE label_triggers (
            label TEXT NOT NULL,
            repository TEXT NOT NULL,  -- empty for all
            since REAL NOT NULL,
            PRIMARY KEY (label, repository)
        );
        CREATE TABLE label_checks (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            repository INTEGER NOT NULL,
            number INTEGER NOT NULL,
            label TEXT NOT NULL,
            looks INTEGER NOT NULL DEFAULT 0,
            not_before REAL NOT NULL DEFAULT 0,
            UNIQUE (repository, number, label)
        );
        """
    ],
)

# The list of events may lag behind the label.
_LOOKS = 6
# Labels that an issue is filed with are stamped a moment after it.
_FILING_SECONDS = 5


class LabelTriggers:
    def __init__(self, parts: Parts) -> None:
        self._parts = parts
        self._triggers = {name.casefold(): each for name, each in parts.settings.labels.items()}
        self._since: dict[tuple[str, str], float] = {}
        self._marked = asyncio.Event()

    async def load(self) -> None:
        """A new trigger leaves alone what was labelled before it."""
        db, now = self._parts.db, self._parts.github.clock.local()
        rows = await db.all("SELECT * FROM label_triggers")
        known = {(row["label"], row["repository"]): row["since"] for row in rows}
        self._since = {
            (label, name.lower()): known.get((label, name.lower()), now)
            for label, trigger in self._triggers.items()
            for name in trigger.repositories or [""]
        }
        if self._since != known:
            async with db.write() as tx:
                await tx.run("DELETE FROM label_triggers")
                await tx.run_many(
                    "INSERT INTO label_triggers VALUES (?, ?, ?)",
                    [(*key, since) for key, since in self._since.items()],
                )
        self._parts.inbox.on_state(self._mark)

    async def run(self) -> NoReturn:
        while True:
            self._marked.clear()
            try:
                wait = await self._check_next()
            except Exception:
                log.exception("Labels cannot be checked yet")
                wait = pause_after(_LOOKS)
            try:
                async with asyncio.timeout(wait):
                    await self._marked.wait()
            except TimeoutError:
                continue

    async def _mark(self, tx: Transaction, state: Happening) -> None:
        """Even if nothing seems to have changed: a label can go and come back between two polls."""
        if state.issue is None or not state.issue.open:
            return
        for label in self._triggers.keys() & map(str.casefold, state.issue.labels):
            await tx.run(
                "REPLACE INTO label_checks (repository, number, label) VALUES (?, ?, ?)",
                (state.thread.repository, state.thread.number, label),
            )
            tx.on_commit(self._marked.set)

    async def _check_next(self) -> float | None:
        """Returns how long there is nothing to do."""
        db = self._parts.db
        check = await db.one("SELECT * FROM label_checks ORDER BY not_before, id LIMIT 1")
        if check is None:
            return None
        if (wait := float(check["not_before"]) - time.time()) > 0:
            return wait
        requests = await self._look(check)
        async with db.write() as tx:
            if requests is None:
                await tx.run(
                    "UPDATE label_checks SET looks = looks + 1, not_before = ? WHERE id = ?",
                    (time.time() + pause_after(check["looks"]), check["id"]),
                )
            else:
                await self._parts.inbox.add(tx, requests)
                await tx.run("DELETE FROM label_checks WHERE id = ?", (check["id"],))
        return 0

    async def _look(self, check: Row) -> list[Happening] | None:
        """None means to look again."""
        label, thread = check["label"], Thread(check["repository"], check["number"])
        repository = self._parts.repositories.get(thread.repository)
        if repository is None:
            return []
        since = self._since.get((label, repository.full_name.lower()), self._since.get((label, "")))
        if since is None:
            return []
        github, path = self._parts.github, f"{repository.path}/issues/{thread.number}"
        try:
            listing = github.pages(f"{path}/events", installation=repository.installation)
            events = [event async for event in listing]
            if not any(_label_of(event) == label for event in events) and check["looks"] < _LOOKS:
                return None
            event = standing_labelling(events, label)
            since = max(int(since + github.clock.offset), repository.added_at)
            if event is None or timestamp(event["created_at"]) < since:
                return []
            return await self._request(repository, path, event, label)
        except Refused as error:
            log.warning("Cannot tell who labelled %s. %s", path.removeprefix("/repos/"), error)
            return []
        except GitHubError:
            return None

    async def _request(
        self, repository: Repository, path: str, event: Json, label: str
    ) -> list[Happening]:
        parts = self._parts
        if await parts.inbox.has(f"{Kind.LABEL}:{repository.id}:{event['id']}"):
            return []
        response = await parts.github.request("GET", path, installation=repository.installation)
        opening = payloads.issue_body(repository.id, response.json())
        actor, at = User.parse(event["actor"]), timestamp(event["created_at"])
        if actor == opening.author and at - opening.created_at <= _FILING_SECONDS:
            # What the issue itself asks for is not asked for twice.
            slug = (await parts.github.identity()).slug
            reading = await asyncio.to_thread(parse, opening.body, grammar(), slug)
            if reading.calls or read_form(opening.body):
                return []
        request = replace(
            opening,
            kind=Kind.LABEL,
            object_id=event["id"],
            node_id=event["node_id"],
            author=actor,
            actor=actor,
            body=self._triggers[label].request,
            created_at=at,
            at=at,
        )
        return [request]


def standing_labelling(events: Iterable[Json], label: str) -> Json | None:
    """The last adding of the label to the open thread, unless it was since removed or closed."""
    standing, is_open = None, True
    for event in sorted(events, key=lambda event: (event["created_at"], event["id"])):
        if event["event"] in ("closed", "reopened"):
            standing, is_open = None, event["event"] == "reopened"
        elif _label_of(event) == label:
            standing = event if event["event"] == "labeled" and is_open else None
    return standing


def _label_of(event: Json) -> str:
    return str((event.get("label") or {}).get("name") or "").casefold()
