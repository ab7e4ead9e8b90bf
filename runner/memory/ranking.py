"""BM25 over the audiences that may be read, at a cost that common words do not raise.

The index nominates accounts from a bounded number of postings: all those of rare terms, and the
newest in each tier of common ones. The nominees are then scored exactly.
"""

import json
import math
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass

from crewline.runner.memory import index
from crewline.runner.storage import Reader, Row

MOST_WORDS = 24
"""Of a longer query, only the most telling count."""

_POSTINGS = 2500
"""Read for one query, and one more for every `_ACCOUNTS_PER_POSTING` accounts."""
_ACCOUNTS_PER_POSTING = 12
_NOMINEES = 60
_MOST_JOINED = 6

Word = Mapping[str, float]
"""The terms that stand for one word of a query, with their weights. The best of them counts."""


@dataclass(frozen=True)
class Scope:
    """The audiences that may be read and have accounts."""

    numbers: Mapping[str, int]
    accounts: int
    length: int


@dataclass(frozen=True)
class Match:
    number: int
    score: float
    terms: tuple[str, ...]
    """Those that it has, the most telling first."""


async def scope_of(db: Reader, audiences: Collection[str] | None) -> Scope:
    """None is the operator's: all of them."""
    query = "SELECT * FROM memory_audiences WHERE accounts"
    if audiences is None:
        rows = await db.all(query)
    else:
        named = "AND id IN (SELECT value FROM json_each(?))"
        rows = await db.all(f"{query} {named}", (json.dumps(list(audiences)),))
    numbers = {row["id"]: row["number"] for row in rows}
    return Scope(numbers, sum(r["accounts"] for r in rows), sum(r["length"] for r in rows))


async def rank(
    db: Reader, scope: Scope, words: Sequence[Word], limit: int, topic: str | None = None
) -> list[Match]:
    """Best first, and among equals the newest."""
    known = await db.all(
        "SELECT t.* FROM json_each(?) a CROSS JOIN json_each(?) w"
        " CROSS JOIN memory_terms t ON t.audience = a.value AND t.term = w.value",
        (json.dumps([*scope.numbers.values()]), json.dumps([*{t for w in words for t in w}])),
    )
    if not (words := _most_telling(scope, words, known)):
        return []
    rows = await _nominees(db, scope, words, known, limit + _NOMINEES, topic)
    keyed = [[(term, index.key_of(term), word[term]) for term in word] for word in words]
    matches = (_scored(row, keyed, scope.length / scope.accounts) for row in rows)
    return sorted(matches, key=lambda match: (-match.score, -match.number))[:limit]


def any_of(tokens: Iterable[str]) -> str:
    """An FTS5 expression. No token holds a quote: each is letters and digits."""
    return "(" + " OR ".join(f'"{token}"' for token in tokens) + ")"


def _most_telling(scope: Scope, words: Sequence[Word], known: Sequence[Row]) -> list[Word]:
    """With each weight multiplied by its term's rarity, and without terms that nothing has."""
    having: Counter[str] = Counter()
    for row in known:
        having[row["term"]] += row["accounts"]
    weighted: list[Word] = []
    for word in words:
        if found := [term for term in word if term in having]:
            # A rare completion must not outrank the word as it was typed.
            accounts = min(max(having[term] for term in found), scope.accounts)
            rarity = math.log(1 + (scope.accounts - accounts + 0.5) / (accounts + 0.5))
            weighted.append({term: word[term] * rarity for term in found})
    return sorted(weighted, key=lambda word: -max(word.values()))[:MOST_WORDS]


async def _nominees(
    db: Reader,
    scope: Scope,
    words: Sequence[Word],
    known: Sequence[Row],
    most: int,
    topic: str | None,
) -> list[Row]:
    weights = {term: weight for word in reversed(words) for term, weight in word.items()}
    tokens: dict[str, list[str]] = {term: [] for term in weights}
    lists, lengths = [], []
    for audience, term, *tiers, _ in known:
        if term not in weights:
            continue
        filed = f" AND {any_of([index.topic_token(audience, topic)])}" if topic else ""
        for tier, length in enumerate(tiers):
            if length:
                tokens[term].append(token := index.term_token(audience, term, tier))
                lists.append((any_of([token]) + filed, weights[term] * index.TIER_WEIGHTS[tier]))
                lengths.append(length)
    depth = _depth(lengths, _POSTINGS + scope.accounts // _ACCOUNTS_PER_POSTING, most)
    together = []
    if depth < max(lengths) and 1 < len(words) <= _MOST_JOINED:
        # Lists that were cut short may not meet in the accounts that have all the words.
        groups = [[token for term in word for token in tokens[term]] for word in words]
        if topic:
            groups.append([index.topic_token(each, topic) for each in scope.numbers.values()])
        together.append(" AND ".join(map(any_of, groups)))
    return await db.all(
        """
        SELECT number, length, terms FROM memory_accounts WHERE number IN (
            SELECT * FROM (
                SELECT posting.value FROM json_each(:lists) list CROSS JOIN json_each((
                    SELECT json_group_array(rowid) FROM (
                        SELECT rowid FROM memory_index(list.key) ORDER BY rowid DESC LIMIT :depth
                    )
                )) posting
                GROUP BY 1 ORDER BY round(sum(list.value), 6) DESC, 1 DESC LIMIT :most
            )
            UNION ALL
            SELECT posting.value FROM json_each(:together) list CROSS JOIN json_each((
                SELECT json_group_array(rowid) FROM (
                    SELECT rowid FROM memory_index(list.value) ORDER BY rowid DESC LIMIT :most
                )
            )) posting
        )
        """,
        {
            "lists": json.dumps(dict(lists)),
            "together": json.dumps(together),
            "depth": depth,
            "most": most,
        },
    )


def _depth(lengths: Sequence[int], budget: int, least: int) -> int:
    """How far down each list may be read. What short lists leave of the budget goes to the rest."""
    for done, length in enumerate(sorted(lengths)):
        if length > (share := budget // (len(lengths) - done)):
            return max(share, least)
        budget -= length
    return max(lengths)


def _scored(
    row: Row, words: Sequence[Sequence[tuple[str, bytes, float]]], usual_length: float
) -> Match:
    number, length, packed = row
    damping, lines = index.K1 * index.stretch(length, usual_length), packed.split(b"\n")
    parts = []
    for word in words:
        best = (0.0, "")
        for term, key, weight in word:
            if count := index.count_in(lines, key):
                best = max(best, (weight * count * (index.K1 + 1) / (count + damping), term))
        if best[0]:
            parts.append(best)
    parts.sort(reverse=True)
    return Match(number, sum(score for score, _ in parts), tuple(term for _, term in parts))
