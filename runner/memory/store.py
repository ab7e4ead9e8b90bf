"""Accounts, their summaries, and what people have dropped."""

import hashlib
import json
import re
import time
from collections.abc import Collection, Sequence
from dataclasses import replace

from crewline.runner.errors import NotFound, TooLarge, UserError
from crewline.runner.memory import index, lessons, terms
from crewline.runner.memory.values import (
    MAX_BODY_CHARACTERS,
    MAX_SUMMARY_BYTES,
    MAX_TITLE_CHARACTERS,
    MAX_TOPIC_CHARACTERS,
    MAX_TOPICS,
    NOTE,
    SHARED,
    Account,
    Draft,
    Dropped,
)
from crewline.runner.messages.envelope import one_line, pasteable
from crewline.runner.storage import Reader, Row, Schema, Transaction

SCHEMA = Schema(
    "memory",
    [
        f"""
        CREATE TABLE memory_audiences (
            number INTEGER PRIMARY KEY,
            id TEXT NOT NULL UNIQUE,
            accounts INTEGER NOT NULL DEFAULT 0,
            length INTEGER NOT NULL DEFAULT 0  -- of them all, in terms
        );
        CREATE TABLE memory_accounts (
            number INTEGER PRIMARY KEY,  -- new at each change, so the highest is the newest
            id TEXT NOT NULL UNIQUE,
            audience TEXT NOT NULL,
            group_id TEXT NOT NULL,
            revision INTEGER NOT NULL,
            fingerprint TEXT NOT NULL,
            summarised TEXT,             -- the fingerprint that `summary` was made from
            updated_at REAL NOT NULL,
            length INTEGER NOT NULL,
            title TEXT NOT NULL,
            topics TEXT NOT NULL,
            summary TEXT,
            terms BLOB NOT NULL,         -- the long columns are last, as a row is read in order
            tasks TEXT NOT NULL,
            sources TEXT NOT NULL,
            body TEXT NOT NULL
        );
        CREATE INDEX accounts_of_audience ON memory_accounts (audience);
        CREATE INDEX unsummarised_accounts ON memory_accounts (number)
            WHERE summarised IS NOT fingerprint;
        CREATE TABLE memory_dropped (
            audience TEXT NOT NULL,
            group_id TEXT NOT NULL,
            text TEXT NOT NULL,
            at REAL NOT NULL
        );
        CREATE INDEX dropped_of_audience ON memory_dropped (audience, group_id);
        CREATE TABLE memory_dropped_lines (
            audience TEXT NOT NULL,
            digest TEXT NOT NULL,
            PRIMARY KEY (audience, digest)
        ) WITHOUT ROWID;
        {index.TABLES}
        """
    ],
)

_ID = re.compile("[0-9a-f]{12}")


class Outdated(UserError):
    """The account changed while its next content was being worked out."""


def account_id(audience: str, group: str) -> str:
    """Not a serial number, which would tell how much the other audiences hold."""
    return digest(audience, group)[:12]


def digest(*texts: str) -> str:
    return hashlib.sha256("\0".join(texts).encode(errors="replace")).hexdigest()[:16]


def fingerprint_of(draft: Draft) -> str:
    return digest(draft.title, draft.body, *draft.topics)


def tidy_topic(topic: str) -> str:
    return _line(topic).casefold()


def checked(draft: Draft) -> Draft:
    """As it would be stored. Raises if it is past a limit."""
    body = pasteable(draft.body).strip()
    if len(body) > MAX_BODY_CHARACTERS:
        raise TooLarge(
            f"The text has {len(body):,} characters, and the limit is {MAX_BODY_CHARACTERS:,}."
        )
    title = _line(draft.title) or one_line(body.partition("\n")[0].lstrip("# "))
    if len(title) > MAX_TITLE_CHARACTERS:
        raise TooLarge(f"A title has up to {MAX_TITLE_CHARACTERS} characters.")
    topics = tuple(dict.fromkeys(filter(None, map(tidy_topic, draft.topics))))
    if len(topics) > MAX_TOPICS or any(len(topic) > MAX_TOPIC_CHARACTERS for topic in topics):
        raise TooLarge(f"There can be {MAX_TOPICS} topics, of {MAX_TOPIC_CHARACTERS} characters.")
    sources = tuple(filter(None, map(_line, draft.sources)))
    return Draft(draft.audience, draft.group, title, body, topics, draft.tasks, sources)


def checked_summary(text: str) -> str:
    if not (text := pasteable(text).strip()):
        raise UserError("The summary is empty.")
    if (size := len(text.encode())) > MAX_SUMMARY_BYTES:
        raise TooLarge(f"The summary has {size:,} bytes, and the limit is {MAX_SUMMARY_BYTES:,}.")
    return text


async def put_account(tx: Transaction, draft: Draft, revision: int | None = None) -> Account | None:
    """Stores what was learnt, less the lines that people have dropped from that audience.

    An empty body withdraws the account, and the answer is then None. `revision` is that of the
    account that the draft was made from, or 0 if there was none.
    """
    if draft.audience == SHARED:
        raise UserError(f"Only operators write to `{SHARED}`.")
    present = await account_of(tx, draft.audience, draft.group)
    if revision not in (None, present.revision if present else 0):
        raise Outdated("The account has changed meanwhile.")
    lines = checked(draft).body.split("\n")
    kept = [line for line in lines if not await _was_dropped(tx, draft.audience, line)]
    draft = checked(replace(draft, body="\n".join(kept)))
    if any(map(_gist, kept)):
        await put_checked(tx, [draft])
    elif present:
        await _remove(tx, present.id)
    return await account_of(tx, draft.audience, draft.group)


async def put_checked(tx: Transaction, drafts: Sequence[Draft]) -> list[int]:
    """Stores an operator's word, for distinct accounts. Answers with their revisions.

    The revision is 0 for a draft that changed nothing. A short note is its own summary.
    """
    [[last]] = await tx.all("SELECT coalesce(max(number), 0) FROM memory_accounts")
    audiences = {each: await _audience_number(tx, each) for each in {d.audience for d in drafts}}
    rows, entries, revisions = [], [], []
    for number, draft in enumerate(drafts, last + 1):
        id = account_id(draft.audience, draft.group)
        fingerprint = fingerprint_of(draft)
        revision, tasks, sources, summary, summarised = 1, draft.tasks, draft.sources, None, None
        if row := await tx.one("SELECT * FROM memory_accounts WHERE id = ?", (id,)):
            old = account_from(row)
            if (old.audience, old.group) != (draft.audience, draft.group):
                raise UserError("That account's id is taken.")
            tasks = tuple(dict.fromkeys((*old.tasks, *tasks)))
            sources = tuple(dict.fromkeys((*old.sources, *sources)))
            if (fingerprint, tasks, sources) == (old.fingerprint, old.tasks, old.sources):
                revisions.append(0)
                continue
            revision, summary, summarised = old.revision + 1, row["summary"], row["summarised"]
            await _remove(tx, id)
        if draft.group.startswith(NOTE) and len(draft.body.encode()) <= MAX_SUMMARY_BYTES:
            summary, summarised = draft.body, fingerprint
        counts = index.count_terms(draft.title, draft.topics, lessons.matter(draft.body))
        entries.append(index.Entry(number, audiences[draft.audience], counts, draft.topics, tasks))
        revisions.append(revision)
        rows.append(
            (
                *(number, id, draft.audience, draft.group, revision, fingerprint, summarised),
                *(time.time(), counts.total(), draft.title, json.dumps(draft.topics), summary),
                *(index.packed(counts), json.dumps(tasks), json.dumps(sources), draft.body),
            )
        )
    await tx.run_many(f"INSERT INTO memory_accounts VALUES ({', '.join('?' * 16)})", rows)
    await index.add(tx, entries)
    return revisions


async def put_summary(tx: Transaction, account: str, fingerprint: str, text: str) -> bool:
    """False, with nothing stored, if the account is gone or no longer has that fingerprint."""
    changed = await tx.all(
        "UPDATE memory_accounts SET summary = ?, summarised = fingerprint"
        " WHERE id = ? AND fingerprint = ? RETURNING 1",
        (checked_summary(text), account, fingerprint),
    )
    return bool(changed)


async def drop(tx: Transaction, account: Account, containing: str | None = None) -> Dropped:
    gone = lines = account.body.split("\n")
    if containing is not None:
        wanted = _line(containing).casefold()
        if not (gone := [line for line in lines if wanted and wanted in _line(line).casefold()]):
            raise NotFound(f"No line of `{account.id}` holds that text.")
    kept, text = [line for line in lines if line not in gone], "\n".join(gone)
    await tx.run(
        "INSERT INTO memory_dropped VALUES (?, ?, ?, ?)",
        (account.audience, account.group, text, time.time()),
    )
    await tx.run_many(
        "INSERT OR IGNORE INTO memory_dropped_lines VALUES (?, ?)",
        [(account.audience, digest(gist)) for gist in map(_gist, gone) if gist],
    )
    if whole := not any(map(_gist, kept)):
        await _remove(tx, account.id)
    else:
        # A title is pasted too, and a note's is the start of its text.
        title = "" if _line(account.title.rstrip("…")) in _line(text) else account.title
        rest = Draft(account.audience, account.group, title, "\n".join(kept), account.topics)
        await put_checked(tx, [checked(rest)])
    return Dropped(account.id, account.title, text, whole)


async def dropped(db: Reader, audience: str, group: str) -> list[tuple[float, str]]:
    """When, and what, people have dropped from a group's account, oldest first."""
    rows = await db.all(
        "SELECT at, text FROM memory_dropped WHERE audience = ? AND group_id = ? ORDER BY rowid",
        (audience, group),
    )
    return [(at, text) for at, text in rows]


async def account_of(db: Reader, audience: str, group: str) -> Account | None:
    row = await db.one(
        "SELECT * FROM memory_accounts WHERE id = ? AND +audience = ?",
        (account_id(audience, group), audience),
    )
    return account_from(row) if row else None


async def read(db: Reader, id: str, within: Collection[str] | None) -> Account:
    """One that may not be read is refused in the same words as one that does not exist."""
    id = id.strip().strip("`").lower()
    row = _ID.fullmatch(id) and await db.one("SELECT * FROM memory_accounts WHERE id = ?", (id,))
    if row and (within is None or row["audience"] in within):
        return account_from(row)
    raise NotFound("There is no account with that id. A search shows the ids.")


def account_from(row: Row) -> Account:
    return Account(
        *(row["id"], row["audience"], row["group_id"], row["title"], row["body"]),
        topics=tuple(json.loads(row["topics"])),
        tasks=tuple(json.loads(row["tasks"])),
        sources=tuple(json.loads(row["sources"])),
        revision=row["revision"],
        fingerprint=row["fingerprint"],
        summary=row["summary"] if row["summarised"] == row["fingerprint"] else None,
        updated_at=row["updated_at"],
    )


async def _remove(tx: Transaction, id: str) -> None:
    [row] = await tx.all("DELETE FROM memory_accounts WHERE id = ? RETURNING *", (id,))
    old, audience = account_from(row), await _audience_number(tx, row["audience"])
    counts = index.unpacked(row["terms"])
    await index.remove(tx, [index.Entry(row["number"], audience, counts, old.topics, old.tasks)])


async def _audience_number(tx: Transaction, audience: str) -> int:
    await tx.run("INSERT OR IGNORE INTO memory_audiences (id) VALUES (?)", (audience,))
    [[number]] = await tx.all("SELECT number FROM memory_audiences WHERE id = ?", (audience,))
    return int(number)


async def _was_dropped(db: Reader, audience: str, line: str) -> bool:
    known = "SELECT 1 FROM memory_dropped_lines WHERE audience = ? AND digest = ?"
    return await db.one(known, (audience, digest(_gist(line)))) is not None


def _gist(line: str) -> str:
    """What a line says, whatever its marks, case, label and source."""
    is_layout = re.match(r"\s*(#+\s|```)", line)
    return "" if is_layout else " ".join(terms.words(lessons.matter(line))).casefold()


def _line(text: str) -> str:
    return " ".join(pasteable(text).split())
