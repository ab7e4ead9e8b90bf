"""The FTS5 index, and the counts that BM25 needs.

Every token starts with its audience's number, and every count is kept by audience. A query thus
never meets a posting or a statistic of an audience that it may not read. That rules out FTS5's own
`bm25()`, which counts the whole table and scores every match.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from crewline.runner.memory import terms
from crewline.runner.storage import Transaction

TABLES = """
    CREATE VIRTUAL TABLE memory_index USING fts5(
        tokens, content = '', detail = none, columnsize = 0, tokenize = ascii
    );
    CREATE TABLE memory_terms (
        audience INTEGER NOT NULL,
        term TEXT NOT NULL,
        accounts INTEGER NOT NULL,
        strong INTEGER NOT NULL,  -- those of them that are about it
        PRIMARY KEY (audience, term)
    ) WITHOUT ROWID;
"""

STRONG = 3
"""An account is about a term that it has this often. One in its title or topics counts so much."""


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
        counts[term] += STRONG
    return counts


def packed(counts: Counter[str]) -> str:
    """So that one term's count is found without reading the others."""
    return "".join([f" {term}:{count}" for term, count in counts.items()]) + " "


def unpacked(text: str) -> Counter[str]:
    pairs = (pair.split(":") for pair in text.split(" ") if pair)
    return Counter({term: int(count) for term, count in pairs})


def count_in(text: str, term: str) -> int:
    if (start := text.find(f" {term}:")) < 0:
        return 0
    start += len(term) + 2
    return int(text[start : text.index(" ", start)])


def term_token(audience: int, term: str, *, strong: bool) -> str:
    return f"{audience}{'s' if strong else 'w'}{term}"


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
    having: defaultdict[int, Counter[str]] = defaultdict(Counter)
    about: defaultdict[int, Counter[str]] = defaultdict(Counter)
    rows = []
    for entry in entries:
        audience, counts = entry.audience, entry.counts
        having[audience].update(counts.keys())
        about[audience].update([term for term, count in counts.items() if count >= STRONG])
        weak, strong = (term_token(audience, "", strong=each) for each in (False, True))
        tokens = [(strong if count >= STRONG else weak) + term for term, count in counts.items()]
        tokens += [topic_token(audience, topic) for topic in entry.topics]
        tokens += [task_token(audience, task) for task in entry.tasks]
        rows.append((entry.number, " ".join(tokens)))
    await tx.run_many(statement, rows)
    await tx.run_many(
        "INSERT INTO memory_terms VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE"
        " SET accounts = accounts + excluded.accounts, strong = strong + excluded.strong",
        [
            (audience, term, sign * count, sign * about[audience][term])
            for audience, counts in having.items()
            for term, count in counts.items()
        ],
    )
    await tx.run_many(
        "UPDATE memory_audiences SET accounts = accounts + ?, length = length + ? WHERE number = ?",
        [(sign, sign * entry.counts.total(), entry.audience) for entry in entries],
    )
