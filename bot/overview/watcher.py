"""Turns ticks on dashboards and the overview into commands, and notices one that is deleted.

A webhook, a poll or an edit of our own only says where to look. The edit history says the rest,
so a tick counts even if it was written over, and the inbox's key makes it count once.
"""

import asyncio
import json
import logging
import math
import time
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import NoReturn

from crewline.bot.briefing.revisions import Revision, fetch_revisions
from crewline.bot.commands.order import Parts
from crewline.bot.github import GitHubError, Json, Refused, Repository, Thread
from crewline.bot.intake import Happening, Kind
from crewline.bot.intake.events import MALFORMED
from crewline.bot.intake.ids import id_for
from crewline.bot.overview import place
from crewline.bot.overview.issue import Overview
from crewline.bot.overview.ticks import Tick, ticks_in
from crewline.bot.publish import dashboard
from crewline.bot.publish.writes import dashboard_key
from crewline.runner.waking import woken_or_after

log = logging.getLogger(__name__)

BUSY_SECONDS = 15.0
"""Between looks at dashboards that offer to stop something. A tick may not move a poll's list."""
SWEEP_SECONDS = 600.0
AGAIN_SECONDS = 2.0
_LOOKS = 5
_NEWEST_EDITS = 30
_BATCH = 100
_STAMPS = """
query Stamps($ids: [ID!]!) {
  nodes(ids: $ids) {
    ... on Comment { body lastEditedAt userContentEdits(first: 1) { totalCount } }
  }
}
"""
_BOARDS = f"""
    SELECT key, repository, number, node_id, comment_id FROM outbox
    WHERE node_id IS NOT NULL AND (key GLOB 'dashboard:*' OR key = 'issue:{place.KEY}')
"""


@dataclass(frozen=True)
class Board:
    key: str
    thread: Thread
    node_id: str
    comment_id: int | None
    """None for the overview."""


class Watcher:
    def __init__(self, parts: Parts, overview: Overview) -> None:
        self._parts = parts
        self._overview = overview
        self._woken = asyncio.Event()
        self._marked: set[str] = set()
        self._stamps: dict[str, int] = {}
        self._doubts = Counter[str]()
        self._swept_at = self._busy_at = -math.inf

    def mark(self, node_id: str) -> None:
        """It may be a board that has changed."""
        self._marked.add(node_id)
        self._woken.set()

    def overhear(self, event: str | None, body: bytes) -> None:
        """A verified webhook."""
        if event in ("issue_comment", "issues") and b"crewline:boxes" in body:
            with suppress(*MALFORMED):
                payload = json.loads(body)
                is_change = payload["action"] in ("edited", "deleted")
                if is_change and payload["sender"]["type"] != "Bot":
                    self.mark((payload.get("comment") or payload["issue"])["node_id"])

    async def follow_threads(self) -> None:
        """A poll shows no deletion, so whatever happens in a thread is cause to look there."""
        inbox = self._parts.inbox
        async for _, entry in inbox.follow(await inbox.last_settled()):
            thread = entry.happening.thread
            key = dashboard_key(thread)
            if board := await self._parts.db.one(f"{_BOARDS} AND key = ?", (key,)):
                # Later, to keep out of the way of the command itself.
                asyncio.get_running_loop().call_later(AGAIN_SECONDS, self.mark, board["node_id"])

    async def run(self) -> NoReturn:
        while True:
            self._woken.clear()
            try:
                await self._round()
            except Exception:
                log.exception("Could not look for ticks")
                self._swept_at = -math.inf
            await woken_or_after(self._woken, AGAIN_SECONDS if self._doubts else BUSY_SECONDS)

    async def _round(self) -> None:
        marked, self._marked = self._marked | self._doubts.keys(), set()
        now, which = time.time(), "node_id IN (SELECT value FROM json_each(?))"
        if abs(now - self._swept_at) >= SWEEP_SECONDS:
            self._swept_at = self._busy_at = now
            which += (
                " OR comment_id IS NULL"
                " OR (repository, number) IN (SELECT repository, number FROM threads WHERE is_open)"
            )
        elif abs(now - self._busy_at) >= BUSY_SECONDS:
            self._busy_at = now
            which += " OR instr(body, '<!-- /crew stop -->')"
        rows = await self._parts.db.all(f"{_BOARDS} AND ({which})", (json.dumps([*marked]),))
        boards: dict[int, list[Board]] = {}
        for key, repository_id, number, node_id, comment_id in rows:
            if repository := self._parts.repositories.get(repository_id):
                board = Board(key, Thread(repository_id, number), node_id, comment_id)
                boards.setdefault(repository.installation, []).append(board)
        doubts, self._doubts = self._doubts, Counter()
        for installation, all_there in boards.items():
            for start in range(0, len(all_there), _BATCH):
                batch = all_there[start : start + _BATCH]
                try:
                    await self._look(installation, batch, doubts)
                except GitHubError as error:
                    log.warning("Could not look for ticks: %s", error)
                    if not isinstance(error, Refused):
                        self._marked.update(board.node_id for board in batch)

    async def _look(self, installation: int, boards: list[Board], doubts: Counter[str]) -> None:
        github, ids = self._parts.github, [board.node_id for board in boards]
        nodes = (await github.graphql(_STAMPS, {"ids": ids}, installation=installation))["nodes"]
        edited: dict[Board, Json] = {}
        for board, node in zip(boards, nodes, strict=True):
            if node is None:
                # Something new can be missing for a moment, so it has to be missing twice.
                if doubts[board.node_id]:
                    await self._bring_back(board)
                else:
                    self._doubts[board.node_id] = 1
            elif node["lastEditedAt"] and self._stamps.get(board.node_id) != _stamp(node):
                edited[board] = node
        ids = [board.node_id for board in edited]
        histories = await fetch_revisions(github, installation, ids, newest=_NEWEST_EDITS)
        for board, node in edited.items():
            history = histories.get(board.node_id, [])
            await self._honour(board, history)
            lags = not history or history[-1].body not in (node["body"], None)
            if lags and doubts[board.node_id] < _LOOKS:
                self._doubts[board.node_id] = doubts[board.node_id] + 1
            else:
                self._stamps[board.node_id] = _stamp(node)

    async def _honour(self, board: Board, history: Sequence[Revision]) -> None:
        parts = self._parts
        login = (await parts.github.identity()).login
        repository = parts.repositories.get(board.thread.repository)
        if not (history and repository):
            return
        url = self._url(board, repository)
        # After a restore, the history has ticks that were carried out and that the inbox lacks.
        ticks = [tick for tick in ticks_in(history, login) if tick.at >= parts.inbox.started_at]
        offered = set(dashboard.COMMANDS)
        if board.comment_id and any(tick.command not in offered for tick in ticks):
            await parts.publisher.plugins_settled()
            panel = await parts.publisher.panels.of(board.thread)
            offered.update(box.line for box in panel.boxes)
        # An agent with a token for `gh` edits as the App too, though never the overview.
        commands = [
            _command(board, tick, url)
            for tick in ticks
            if board.comment_id is None or tick.command in offered
        ]
        editor = history[-1].editor
        is_changed = editor is None or editor.login != login
        if not (commands or is_changed):
            return
        async with parts.db.write() as tx:
            for command in commands:  # One by one, as they may share a second.
                await parts.inbox.add(tx, [command])
            if is_changed and board.comment_id:
                await parts.publisher.outbox.restore(tx, board.key)
        if is_changed and not board.comment_id:
            self._overview.restore()

    async def _bring_back(self, board: Board) -> None:
        parts = self._parts
        if (repository := parts.repositories.get(board.thread.repository)) is None:
            return
        what = f"comments/{board.comment_id}" if board.comment_id else board.thread.number
        path = f"{repository.path}/issues/{what}"
        try:
            await parts.github.request("GET", path, installation=repository.installation)
        except Refused as refusal:
            if refusal.status not in (404, 410):
                raise
            if board.comment_id is None:
                await self._overview.open_again()
                return
            async with parts.db.write() as tx:
                await parts.publisher.outbox.post_again(tx, board.key)

    def _url(self, board: Board, repository: Repository) -> str:
        url = f"{self._parts.settings.url}/{repository.full_name}/issues/{board.thread.number}"
        return f"{url}#issuecomment-{board.comment_id}" if board.comment_id else url


def _stamp(node: Json) -> int:
    return hash(json.dumps(node))


def _command(board: Board, tick: Tick, url: str) -> Happening:
    name = f"{board.node_id} {tick.by.id} {tick.at} {tick.command} {tick.repeat}"
    return Happening(
        kind=Kind.TICK,
        thread=board.thread,
        object_id=id_for(name),
        node_id=board.node_id,
        author=tick.by,
        actor=tick.by,
        body=tick.command,
        created_at=tick.at,
        at=tick.at,
        url=url,
    )
