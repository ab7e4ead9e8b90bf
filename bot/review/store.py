"""The tables of reviews, and of what each of their agents has read and reported."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from pydantic import TypeAdapter

from crewline.bot.review.findings import Finding
from crewline.bot.review.values import Necessity, Recheck, Review, ReviewRequest
from crewline.runner.errors import NotFound
from crewline.runner.storage import Reader, Schema, Transaction, is_row_id

SCHEMA = Schema(
    "reviews",
    [
        """
        CREATE TABLE reviews (
            id INTEGER PRIMARY KEY,
            key TEXT NOT NULL UNIQUE,
            subject TEXT NOT NULL,
            head TEXT NOT NULL,
            state TEXT NOT NULL,
            is_told INTEGER NOT NULL DEFAULT 0,
            review TEXT NOT NULL
        );
        CREATE INDEX reviews_of_subject ON reviews (subject);
        CREATE INDEX reviews_untold ON reviews (id) WHERE NOT is_told;
        CREATE TABLE review_reports (
            review INTEGER NOT NULL REFERENCES reviews,
            part TEXT NOT NULL,
            report TEXT NOT NULL,
            PRIMARY KEY (review, part)
        );
        """,
        "CREATE TABLE spent_review_ids (id INTEGER NOT NULL);",
    ],
)


@dataclass(frozen=True)
class Report:
    """One agent's account."""

    served: frozenset[tuple[str, int]] = frozenset()
    """The pieces of the diff that it was handed."""
    is_submitted: bool = False
    covered: frozenset[str] = frozenset()
    summary: str = ""
    findings: tuple[Finding, ...] = ()
    rechecks: tuple[Recheck, ...] = ()
    necessity: tuple[Necessity, ...] = ()
    dropped: frozenset[str] = frozenset()
    """The lead's: the ids of its parts' findings that it found wrong."""
    judged: Mapping[str, tuple[bool, str]] = field(default_factory=dict)
    """The refuter's: by id, whether a finding is refuted, and why."""


_NEXT_ID = """1 + max(
    (SELECT coalesce(max(id), 0) FROM reviews), (SELECT coalesce(max(id), 0) FROM spent_review_ids)
)"""
_REVIEW = TypeAdapter(Review)
_REPORT = TypeAdapter(Report)


async def add(tx: Transaction, request: ReviewRequest) -> Review:
    [[number]] = await tx.all(
        f"INSERT INTO reviews VALUES ({_NEXT_ID}, ?, ?, ?, '', 0, '') RETURNING id",
        (request.key, request.subject, request.checkout.commit),
    )
    await save(tx, review := Review(number, request))
    return review


async def save(tx: Transaction, review: Review) -> None:
    values = (review.state, _REVIEW.dump_json(review).decode(), review.id)
    await tx.run("UPDATE reviews SET state = ?, review = ? WHERE id = ?", values)


async def get(db: Reader, number: int) -> Review:
    if is_row_id(number) and (review := await _newest(db, "id = ?", number)):
        return review
    raise NotFound(f"There is no review {number}.")


async def with_key(db: Reader, key: str) -> Review | None:
    return await _newest(db, "key = ?", key)


async def latest(db: Reader, subject: str, state: str | None = None) -> Review | None:
    return await _newest(db, "subject = ? AND state = coalesce(?, state)", subject, state)


async def done_at(db: Reader, subject: str, head: str) -> Review | None:
    return await _newest(db, "subject = ? AND head = ? AND state = 'done'", subject, head)


async def untold(db: Reader) -> list[int]:
    return [row["id"] for row in await db.all("SELECT id FROM reviews WHERE NOT is_told")]


async def mark_told(tx: Transaction, number: int) -> None:
    await tx.run("UPDATE reviews SET is_told = 1 WHERE id = ?", (number,))
    await tx.run("DELETE FROM review_reports WHERE review = ?", (number,))


async def reports(db: Reader, number: int) -> dict[str, Report]:
    rows = await db.all("SELECT part, report FROM review_reports WHERE review = ?", (number,))
    return {part: _REPORT.validate_json(text) for part, text in rows}


async def report(db: Reader, number: int, part: str) -> Report:
    query = "SELECT report FROM review_reports WHERE review = ? AND part = ?"
    row = await db.one(query, (number, part))
    return _REPORT.validate_json(row["report"]) if row else Report()


async def file_report(tx: Transaction, number: int, part: str, new: Report) -> None:
    values = (number, part, _REPORT.dump_json(new).decode())
    await tx.run("REPLACE INTO review_reports VALUES (?, ?, ?)", values)


async def _newest(db: Reader, condition: str, *values: str | int | None) -> Review | None:
    query = f"SELECT review FROM reviews WHERE {condition} ORDER BY id DESC LIMIT 1"
    row = await db.one(query, values)
    return _REVIEW.validate_json(row["review"]) if row else None
