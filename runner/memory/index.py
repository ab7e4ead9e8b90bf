"""The FTS5 index, and the counts that BM25 needs.

Every token starts with its audience's number, and every count is kept by audience. A query thus
never meets a posting or a statistic of an audience that it may not read. That rules out FTS5's own
`bm25()`, which counts the whole table and scores every match.
"""

from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from zlib import crc32

from crewline.runner.memory import terms
from crewline.runner.storage import Transaction

TABLES = """
    CREATE VIRTUAL TABLE memory_index USING fts5(
        tokens, content = '', detail = none, columnsize = 0, tokenize = ascii
    );
    CREATE TABLE memory_terms (
        audience INTEGER NOT NULL,
        term TEXT NOT NULL,
        tier0 INTEGER NOT NULL,  -- how many accounts have it in each tier
        tier1 INTEGER NOT NULL,
        tier2 INTEGER NOT NULL,
        tier3 INTEGER NOT NULL,
        accounts INTEGER AS (tier0 + tier1 + tier2 + tier3),
        PRIMARY KEY (audience, term)
    ) WITHOUT ROWID;
"""

K1, B = 1.2, 0.75
TIER_WEIGHTS = (0.2, 0.65, 1.35, 1.8)
"""About what BM25 gives a term in each tier, from one use in a long account to many in a short one.

Without tiers, the longest accounts would crowd out all others, as they have the most words.
"""

_TIER_EDGES = (0.25, 1, 4)
_USUAL_LENGTH = 150
"""A constant, since a posting must not depend on the other accounts."""
_IN_HEADING = 3
"""What a term in the title or the topics counts."""
_TERMS_PER_LINE = 32


@dataclass(frozen=True)
class Entry:
    number: int
    audience: int
    counts: Counter[str]
    topics: Sequence[str]
    tasks: Sequence[int]


def count_terms(title: str, topics: Sequence[str], body: str) -> Counter[str]:
    counts = terms.counted(body)
    for term in terms.counted(" ".join((title, *topics))):
        counts[term] += _IN_HEADING
    return counts


def stretch(length: int, usual_length: float) -> float:
    """BM25 divides a term's count by this."""
    return 1 - B + B * length / usual_length


def packed(counts: Counter[str]) -> bytes:
    """A hash table with a line for each bucket, so that a count is found without reading all."""
    lines = [bytearray(b" ") for _ in range(len(counts) // _TERMS_PER_LINE + 1)]
    for term, count in counts.items():
        key = key_of(term)
        lines[crc32(key) % len(lines)] += b"%b%d " % (key[1:], count)
    return b"\n".join(lines)


def unpacked(table: bytes) -> Counter[str]:
    pairs = (pair.split(b":") for pair in table.split())
    return Counter({term.decode(): int(count) for term, count in pairs})


def key_of(term: str) -> bytes:
    return f" {term}:".encode()


def count_in(lines: Sequence[bytes], key: bytes) -> int:
    """`lines` are those of a packed table."""
    rest = lines[crc32(key) % len(lines)].partition(key)[2]
    return int(rest.partition(b" ")[0]) if rest else 0


def term_token(audience: int, term: str, tier: int) -> str:
    return f"{audience}w{tier}{term}"


def topic_token(audience: int, topic: str) -> str:
    return f"{audience}t{topic.encode(errors='replace').hex()}"


def task_token(audience: int, task: int) -> str:
    return f"{audience}n{task}"


async def add(tx: Transaction, entries: Sequence[Entry]) -> None:
    await _change(tx, entries, "INSERT INTO memory_index (rowid, tokens) VALUES (?, ?)", 1)


async def remove(tx: Transaction, entries: Sequence[Entry]) -> None:
    forget = "INSERT INTO memory_index (memory_index, rowid, tokens) VALUES ('delete', ?, ?)"
    await _change(tx, entries, forget, -1)
    await tx.run_many(
        "DELETE FROM memory_terms WHERE audience = ? AND term = ? AND accounts = 0",
        [(entry.audience, term) for entry in entries for term in entry.counts],
    )


async def _change(tx: Transaction, entries: Sequence[Entry], statement: str, sign: int) -> None:
    changes: defaultdict[tuple[int, str], list[int]] = defaultdict(lambda: [0] * len(TIER_WEIGHTS))
    rows = []
    for entry in entries:
        audience, tokens = entry.audience, []
        divisor = stretch(entry.counts.total(), _USUAL_LENGTH)
        for term, count in entry.counts.items():
            tier = bisect(_TIER_EDGES, count / divisor)
            changes[audience, term][tier] += sign
            tokens.append(term_token(audience, term, tier))
        tokens += [topic_token(audience, topic) for topic in entry.topics]
        tokens += [task_token(audience, task) for task in entry.tasks]
        rows.append((entry.number, " ".join(tokens)))
    await tx.run_many(statement, rows)
    await tx.run_many(
        "INSERT INTO memory_terms VALUES (?1, ?2, ?3, ?4, ?5, ?6) ON CONFLICT DO UPDATE"
        " SET tier0 = tier0 + ?3, tier1 = tier1 + ?4, tier2 = tier2 + ?5, tier3 = tier3 + ?6",
        [(*key, *tiers) for key, tiers in changes.items()],
    )
    await tx.run_many(
        "UPDATE memory_audiences SET accounts = accounts + ?, length = length + ? WHERE number = ?",
        [(sign, sign * entry.counts.total(), entry.audience) for entry in entries],
    )
