"""The outbox's writes on pull requests. They share one space of keys, which `outcome` takes."""

import json
from collections.abc import Sequence
from dataclasses import asdict

from crewline.bot.github import Json, Thread
from crewline.bot.publish.pull_values import CheckRun, InlineComment, Verdict
from crewline.bot.publish.queue import MAX_TITLE, Queue
from crewline.bot.publish.writes import Form
from crewline.runner.storage import Transaction


class PullOutbox(Queue):
    """These texts cannot be split, so one that is too long for GitHub is cut."""

    async def pull(
        self,
        tx: Transaction,
        repository: int,
        key: str,
        head: str,
        base: str,
        title: str,
        body: str,
        draft: bool = False,
    ) -> None:
        """Open a pull request. If the App has one open from `head` to `base`, that is the one."""
        fields = {"head": head, "base": base, "title": title[:MAX_TITLE], "body": body}
        text = json.dumps(fields | {"draft": draft})
        await self._add(tx, f"pull:{key}", Form.PULL, text, repository=repository)

    async def edit_pull(
        self,
        tx: Transaction,
        thread: Thread,
        key: str,
        *,
        title: str | None = None,
        body: str | None = None,
    ) -> None:
        """Edits and changes of draft reach one pull request in the order of their adding."""
        fields = {"title": title and title[:MAX_TITLE], "body": body}
        await self._on(tx, thread, key, Form.PULL_EDIT, _given(fields))

    async def set_draft(self, tx: Transaction, thread: Thread, key: str, draft: bool) -> None:
        """False marks it as ready for review."""
        await self._on(tx, thread, key, Form.DRAFT, {"draft": draft})

    async def review(
        self,
        tx: Transaction,
        thread: Thread,
        key: str,
        commit: str,
        body: str,
        comments: Sequence[InlineComment] = (),
        event: Verdict = "COMMENT",
    ) -> None:
        """One write, however many comments it has."""
        fields = {"commit_id": commit, "body": body, "event": event}
        await self._on(
            tx, thread, key, Form.REVIEW, fields | {"comments": [*map(_anchored, comments)]}
        )

    async def check_run(self, tx: Transaction, thread: Thread, key: str, run: CheckRun) -> None:
        """Create it, or make the one with this key say this. To run again, take a new key."""
        await self._on(tx, thread, key, Form.CHECK_RUN, asdict(run))
        await self.rewrite(tx, f"pull:{key}", json.dumps(asdict(run)))

    async def resolve_thread(self, tx: Transaction, thread: Thread, key: str, node_id: str) -> None:
        """Resolve a `ReviewThread`, after the replies that were added before."""
        await self._on(tx, thread, key, Form.RESOLUTION, {"id": node_id})

    async def _on(
        self, tx: Transaction, thread: Thread, key: str, form: Form, fields: Json
    ) -> None:
        text, repository = json.dumps(fields), thread.repository
        await self._add(tx, f"pull:{key}", form, text, repository=repository, number=thread.number)


def _anchored(comment: InlineComment) -> Json:
    # GitHub refuses a range of one line.
    start = None if comment.start_line == comment.line else comment.start_line
    return _given(asdict(comment) | {"start_line": start, "start_side": start and comment.side})


def _given(fields: Json) -> Json:
    return {name: value for name, value in fields.items() if value is not None}
