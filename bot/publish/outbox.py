"""Each write to GitHub is a row first, added in the transaction that decides on it."""

from typing import Any, Literal

from crewline.bot.github.values import Thread
from crewline.bot.intake.happenings import Kind
from crewline.bot.publish.pacer import Priority
from crewline.bot.publish.pull_outbox import PullOutbox
from crewline.bot.publish.queue import MAX_TITLE
from crewline.bot.publish.subjects import Subject
from crewline.bot.publish.writes import DASHBOARD_MARKER, Form, dashboard_key
from crewline.runner.storage import Transaction

PROGRESS_DELAY = 2.0
"""Progress waits this long for newer progress, so that a quick task shows only its end."""


class Outbox(PullOutbox):
    """Bodies are posted as given, so untrusted text must have passed the `OutputFilter`.

    A key is written at most once, ever: adding it again does nothing.
    """

    async def react(
        self, tx: Transaction, subject: Subject, content: Literal["eyes", "rocket", "confused"]
    ) -> None:
        """👀 leaves at once. The others follow the comments that were added before them."""
        if subject.kind in (Kind.TICK, Kind.FOLLOW_UP):
            return  # A box is cleared instead, and nobody wrote a follow-up.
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
            tx, f"issue:{key}", Form.ISSUE, body, repository=repository, title=title[:MAX_TITLE]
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
        key = dashboard_key(thread)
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
