"""The outbox's table: one row for each thing that GitHub should come to show."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, Self

from crewline.bot.github.values import Thread
from crewline.bot.publish.pacer import Priority
from crewline.bot.publish.subjects import Subject
from crewline.runner.storage import Reader, Row, Schema

SCHEMA = Schema(
    "outbox",
    [
        """
        CREATE TABLE outbox (
            id INTEGER PRIMARY KEY,
            key TEXT NOT NULL UNIQUE,
            form TEXT NOT NULL,
            priority INTEGER NOT NULL,
            state TEXT NOT NULL DEFAULT 'pending',  -- or sent, shed, refused
            repository INTEGER NOT NULL,
            number INTEGER,           -- unknown until the issue that `parent` opens exists
            parent INTEGER REFERENCES outbox,
            subject TEXT,
            title TEXT,
            marker TEXT NOT NULL,
            created_at REAL NOT NULL,
            not_before REAL NOT NULL,
            failures INTEGER NOT NULL DEFAULT 0,
            error TEXT,
            status INTEGER,           -- of the refusal
            landed TEXT,              -- what GitHub made of it, as JSON
            doubt_until REAL,         -- a POST may have landed, or may still land until then
            parts_sent INTEGER NOT NULL DEFAULT 0,
            comment_id INTEGER,       -- a dashboard's comment, or a check run
            node_id TEXT,             -- that comment's, or an issue's
            shown TEXT,               -- and what that is known to say
            body TEXT NOT NULL
        );
        CREATE INDEX outbox_pending ON outbox (id) WHERE state = 'pending';
        CREATE TABLE outbox_history (at REAL NOT NULL);
        CREATE TABLE outbox_pauses (installation INTEGER PRIMARY KEY, until REAL NOT NULL);
        """,
        "CREATE TABLE outbox_restores (at REAL NOT NULL);",
        """
        CREATE INDEX outbox_by_parent ON outbox (parent) WHERE parent IS NOT NULL;
        CREATE INDEX outbox_by_subject ON outbox (subject) WHERE subject IS NOT NULL;
        CREATE INDEX outbox_issues ON outbox (repository, number) WHERE form = 'issue';
        """,
    ],
)


class Form(StrEnum):
    ACKNOWLEDGEMENT = "acknowledgement"
    VERDICT = "verdict"
    """A reaction that says how a command ended."""
    COMMENT = "comment"
    DASHBOARD = "dashboard"
    ISSUE = "issue"
    PULL = "pull"
    PULL_EDIT = "pull_edit"
    DRAFT = "draft"
    REVIEW = "review"
    CHECK_RUN = "check_run"
    RESOLUTION = "resolution"


DASHBOARD_MARKER = "<!-- crewline:dashboard -->"
REACTIONS = (Form.ACKNOWLEDGEMENT, Form.VERDICT)
REWRITTEN = (Form.DASHBOARD, Form.CHECK_RUN)
OPENINGS = (Form.ISSUE, Form.PULL)
_PULL_CHANGES = (Form.PULL_EDIT, Form.DRAFT)
REPEATABLE = (*_PULL_CHANGES, Form.RESOLUTION)
"""Sent twice, they do no harm."""
ON_PULLS = (Form.PULL, Form.REVIEW, Form.CHECK_RUN, *REPEATABLE)


@dataclass(frozen=True)
class Write:
    """A pending row, less its body, which may be long."""

    id: int
    key: str
    form: Form
    priority: Priority
    repository: int
    number: int | None
    parent: int | None
    subject: Subject | None
    title: str | None
    marker: str
    created_at: float
    not_before: float
    failures: int
    doubt_until: float | None
    parts_sent: int
    comment_id: int | None
    node_id: str | None

    @classmethod
    def from_row(cls, row: Row) -> Self:
        typed: dict[str, Any] = {
            "form": Form(row["form"]),
            "priority": Priority(row["priority"]),
            "subject": row["subject"] and Subject.load(row["subject"]),
        }
        return cls(**dict(row) | typed)

    @property
    def is_issue_body(self) -> bool:
        return self.key.startswith("body:")

    @property
    def is_threads_dashboard(self) -> bool:
        return self.key.startswith("dashboard:")

    @property
    def hidden_marker(self) -> str:
        """Ends the part that is to be posted next."""
        return f"<!-- crewline:{self.marker}-{self.parts_sent} -->"


def dashboard_key(thread: Thread) -> str:
    return f"dashboard:{thread.repository}:{thread.number}"


async def pending(db: Reader, known: Mapping[object, Write]) -> dict[object, Write]:
    """`known` is the last answer. Of a long queue, few rows have changed since."""
    columns = ", ".join(Write.__dataclass_fields__)
    rows = await db.all(f"SELECT {columns} FROM outbox WHERE state = 'pending' ORDER BY id")
    return {(key := tuple(row)): known.get(key) or Write.from_row(row) for row in rows}


async def issue_number(db: Reader, key: str) -> tuple[bool, int | None]:
    """Whether `Outbox.issue` has yet to open that issue, and its number unless it was refused."""
    row = await db.one("SELECT state, number FROM outbox WHERE key = ?", (f"issue:{key}",))
    return (row["state"] == "pending", row["number"]) if row else (False, None)


def next_in_line(writes: Iterable[Write]) -> list[Write]:
    """The pending writes that wait for no other, most urgent first.

    All but 👀 wait for their thread's earlier comments, and a change of a pull request for the
    changes before it. Nothing waits for anything else.
    """
    free: list[Write] = []
    talking: set[tuple[int, int | None]] = set()
    changing: set[tuple[int, int | None]] = set()
    for write in writes:
        thread = (write.repository, write.number)
        behind = thread in talking and write.form is not Form.ACKNOWLEDGEMENT
        if write.form in _PULL_CHANGES:
            behind = behind or thread in changing
            changing.add(thread)
        if not behind and (write.number is not None or write.form in OPENINGS):
            free.append(write)
        if write.form is Form.COMMENT and write.number is not None:
            talking.add(thread)
    return sorted(free, key=_urgency)


def _urgency(write: Write) -> tuple[bool, Priority, bool]:
    return write.form is not Form.ACKNOWLEDGEMENT, write.priority, write.form is Form.DASHBOARD
