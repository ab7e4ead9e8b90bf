"""Each write to GitHub is a row first, added in the transaction that decides on it."""

import secrets
import time
from collections.abc import Callable
from typing import Any, Literal, NoReturn

from crewline.bot.github import GitHub, Repositories
from crewline.bot.github.values import Thread
from crewline.bot.intake.happenings import Kind
from crewline.bot.publish import writes
from crewline.bot.publish.pacer import Priority
from crewline.bot.publish.scheduler import Scheduler
from crewline.bot.publish.subjects import Subject
from crewline.bot.publish.writes import Form, Write
from crewline.bot.settings import GitHubSettings
from crewline.runner.storage import Database, Transaction

DASHBOARD_MARKER = "<!-- crewline:dashboard -->"

PROGRESS_DELAY = 2.0
"""Progress waits this long for newer progress, so that a quick task shows only its end."""

_MAX_TITLE = 256


class Outbox:
    """Bodies are posted as given, so untrusted text must have passed the `OutputFilter`.

    A key is written at most once, ever: adding it again does nothing.
    """

    SCHEMA = writes.SCHEMA

    def __init__(
        self,
        settings: GitHubSettings,
        db: Database,
        github: GitHub,
        repositories: Repositories,
        clock: Callable[[], float] = time.time,
    ) -> None:
        self._clock = clock
        self._scheduler = Scheduler(settings, db, github, repositories, clock)

    async def run(self) -> NoReturn:
        await self._scheduler.run()

    def wake(self) -> None:
        """Look again at what is due."""
        self._scheduler.wake()

    def on_landing(self, listener: Callable[[Write, str], None]) -> None:
        """It hears of each issue, and each text that can be edited, with GitHub's node id."""
        self._scheduler.listeners.append(listener)

    async def react(
        self, tx: Transaction, subject: Subject, content: Literal["eyes", "rocket", "confused"]
    ) -> None:
        """👀 leaves at once. The others follow the comments that were added before them."""
        if subject.kind is Kind.TICK:
            return  # Its box is cleared instead.
        await self._add(
            tx,
            f"reaction:{subject.thread.repository}:{subject.kind}:{subject.object_id}:{content}",
            Form.ACKNOWLEDGEMENT if content == "eyes" else Form.VERDICT,
            content,
            Priority.REACTION,
            repository=subject.thread.repository,
            number=subject.thread.number,
            subject=subject.dump(),
        )

    async def comment(
        self,
        tx: Transaction,
        thread: Thread,
        key: str,
        body: str,
        *,
        reply_to: Subject | None = None,
    ) -> None:
        """Long text is split. A review comment is answered in its review thread."""
        await self._add(
            tx,
            f"comment:{key}",
            Form.COMMENT,
            body,
            repository=thread.repository,
            number=thread.number,
            subject=reply_to.dump() if reply_to else None,
        )

    async def issue(
        self, tx: Transaction, repository: int, key: str, title: str, body: str
    ) -> None:
        """Open an issue with a short body."""
        await self._add(
            tx, f"issue:{key}", Form.ISSUE, body, repository=repository, title=title[:_MAX_TITLE]
        )

    async def follow_up(self, tx: Transaction, issue_key: str, key: str, body: str) -> None:
        """Comment on an issue that was added with `issue`, as soon as it exists."""
        (issue,) = await tx.all(
            "SELECT id, repository, number FROM outbox WHERE key = ?", (f"issue:{issue_key}",)
        )
        await self._add(
            tx,
            f"comment:{key}",
            Form.COMMENT,
            body,
            repository=issue["repository"],
            number=issue["number"],
            parent=issue["id"],
        )

    async def editable(self, tx: Transaction, key: str, body: str, place: Thread | str) -> None:
        """One comment that `rewrite` can change, in a thread or on the issue with that key."""
        columns: dict[str, Any]
        if isinstance(place, Thread):
            columns = {"repository": place.repository, "number": place.number}
        else:
            (issue,) = await tx.all(
                "SELECT id AS parent, repository, number FROM outbox WHERE key = ?",
                (f"issue:{place}",),
            )
            columns = dict(issue)
        await self._add(tx, key, Form.DASHBOARD, body, Priority.RESULT, **columns)

    async def rewrite(self, tx: Transaction, key: str, body: str) -> None:
        await tx.run(
            "UPDATE outbox SET body = :body, state = 'pending'"
            " WHERE key = :key AND body != :body AND state != 'refused'",
            {"key": key, "body": body},
        )
        tx.on_commit(self.wake)

    async def post_again(self, tx: Transaction, key: str) -> None:
        """For an `editable` comment that someone has deleted."""
        await tx.run(
            "UPDATE outbox SET comment_id = NULL, node_id = NULL, shown = NULL, state = 'pending'"
            " WHERE key = ? AND state = 'sent'",
            (key,),
        )
        tx.on_commit(self.wake)

    async def restore(self, tx: Transaction, key: str) -> None:
        """For a dashboard that someone has edited. It waits for what a tick is about to change."""
        await tx.run(
            "UPDATE outbox SET shown = NULL, state = 'pending', priority = ?, not_before = ?"
            " WHERE key = ? AND state = 'sent'",
            (Priority.REACTION, self._clock() + PROGRESS_DELAY, key),
        )
        await tx.run("UPDATE outbox SET shown = NULL WHERE key = ?", (key,))
        tx.on_commit(self.wake)

    async def issue_body(
        self, tx: Transaction, issue: Thread, body: str, priority: Priority
    ) -> None:
        """Write over the body of an issue that was added with `issue`."""
        key = f"body:{issue.repository}:{issue.number}"
        place = {"repository": issue.repository, "number": issue.number}
        await self._add(tx, key, Form.DASHBOARD, body, priority, comment_id=issue.number, **place)
        await tx.run(
            """
            UPDATE outbox SET
                created_at = iif(state = 'pending', created_at, :now),
                priority = iif(state = 'pending', min(priority, :priority), :priority),
                node_id = (SELECT node_id FROM outbox
                    WHERE form = 'issue' AND repository = :repository AND number = :number),
                state = 'pending', body = :body
            WHERE key = :key
            """,
            place | {"key": key, "body": body, "priority": priority, "now": self._clock()},
        )

    async def dashboard(
        self, tx: Transaction, thread: Thread, body: str, *, settled: bool = False
    ) -> None:
        """Make the thread's dashboard say this. `settled` means that no update is due soon."""
        key = f"dashboard:{thread.repository}:{thread.number}"
        body = f"{DASHBOARD_MARKER}\n\n{body}"
        priority = Priority.REACTION if settled else Priority.PROGRESS
        due = self._clock() + (0 if settled else PROGRESS_DELAY)
        await self._add(
            tx, key, Form.DASHBOARD, "", repository=thread.repository, number=thread.number
        )
        await tx.run(
            """
            UPDATE outbox SET
                not_before = CASE
                    WHEN state != 'pending' OR body = '' THEN :due
                    WHEN failures THEN not_before
                    ELSE min(not_before, :due) END,
                created_at = iif(state = 'pending', created_at, :due),
                priority = iif(body = :body, min(priority, :priority), :priority),
                state = iif(shown IS :body, 'sent', 'pending'),
                body = :body
            WHERE key = :key AND (body != :body OR state = 'pending')
            """,
            {"key": key, "body": body, "priority": priority, "due": due},
        )

    async def _add(
        self,
        tx: Transaction,
        key: str,
        form: Form,
        body: str,
        priority: Priority = Priority.RESULT,
        **columns: str | int | None,
    ) -> None:
        row = columns | {
            "key": key,
            "form": form,
            "body": body,
            "priority": priority,
            "marker": secrets.token_hex(16),
            "created_at": self._clock(),
            "not_before": 0,
        }
        await tx.run(
            f"INSERT INTO outbox ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})"
            " ON CONFLICT (key) DO NOTHING",
            list(row.values()),
        )
        tx.on_commit(self.wake)
