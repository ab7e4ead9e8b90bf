"""Chooses the summaries for one task, and words them."""

import json
import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from crewline.runner.memory import ranking, store, terms
from crewline.runner.memory.ranking import Scope, Word
from crewline.runner.memory.search import rows_numbered
from crewline.runner.memory.values import NOTE, Consideration
from crewline.runner.storage import Reader, Row

BUDGET_BYTES = 8 * 1024
MOST_MATCHES = 16
_LEAST_SHARE = 0.2
"""Of the best match's score. A weaker one shares a word by chance."""
_WORDS_NAMED = 4
_COLUMNS = "number, id, audience, group_id, title, revision, fingerprint, summarised, summary"


@dataclass(frozen=True)
class Wish:
    own: Sequence[str]
    related: Sequence[str]
    texts: Sequence[tuple[str, float]]
    """What to match on, and how much each counts."""


@dataclass(frozen=True)
class Selection:
    text: str
    considered: tuple[Consideration, ...]
    given: tuple[str, ...]
    """The `version` of each summary in `text`."""


def version(row: Row) -> str:
    return store.digest(row["id"], row["title"], row["summary"])


async def select(
    db: Reader, scope: Scope, wish: Wish, held: Collection[str], preface: str, tag: str
) -> Selection:
    """`held` is the versions that the session has. `tag` is the paste's, which no note can know."""
    ending = f"[notes end {tag}]"
    room = BUDGET_BYTES - len(f"{preface}\n\n{ending}".encode())
    blocks, considered, given = [], [], []
    for row, why, left_out in await _candidates(db, scope, wish):
        if row["summarised"] != row["fingerprint"]:
            left_out = "its summary is stale" if row["summarised"] else "it has no summary yet"
        elif version(row) in held:
            left_out = "the session has it already"
        elif not left_out:
            origin = "from an operator" if row["group_id"].startswith(NOTE) else "from earlier work"
            repeats = " ".join(row["summary"].split()).startswith(row["title"].rstrip("…"))
            title = "" if repeats else f": {row['title']}"
            block = f"[note {tag}] {row['id']}, {origin}{title}\n{row['summary']}"
            if (size := len(f"{block}\n\n".encode())) > room:
                left_out = f"it did not fit in {BUDGET_BYTES // 1024} KiB"
            else:
                room -= size
                blocks.append(block)
                given.append(version(row))
        facts = row["id"], row["audience"], row["group_id"], row["title"], row["revision"]
        considered.append(Consideration(*facts, why, left_out))
    text = "\n\n".join((preface, *blocks, ending)) if blocks else ""
    return Selection(text, tuple(considered), tuple(given))


async def _candidates(db: Reader, scope: Scope, wish: Wish) -> list[tuple[Row, str, str | None]]:
    """In order of precedence, with why each is one, and any reason against it."""
    groups = dict.fromkeys(wish.own, "it is of the task's own group")
    groups |= {group: "its group is related" for group in wish.related if group not in groups}
    ids = [store.account_id(each, group) for group in groups for each in sorted(scope.numbers)]
    rows = await db.all(
        f"SELECT {_COLUMNS} FROM (SELECT value FROM json_each(?))"
        " CROSS JOIN memory_accounts ON id = value",
        (json.dumps(ids),),
    )
    found: dict[str, tuple[Row, str, str | None]] = {
        row["id"]: (row, groups[row["group_id"]], None)
        for row in rows
        if row["audience"] in scope.numbers and row["group_id"] in groups
    }
    ranked = await ranking.rank(db, scope, _words(wish.texts), MOST_MATCHES + len(found))
    matches = {match.number: match for match in ranked}
    rows = [r for r in await rows_numbered(db, scope, _COLUMNS, matches) if r["id"] not in found]
    spelt = terms.as_written(" ".join(terms.abridged(text) for text, _ in reversed(wish.texts)))
    for row in rows[:MOST_MATCHES]:
        match = matches[row["number"]]
        named = ", ".join(spelt.get(term, term) for term in match.terms[:_WORDS_NAMED])
        is_weak = match.score < _LEAST_SHARE * matches[rows[0]["number"]].score
        found[row["id"]] = row, f"it matches: {named}", "the match is weak" if is_weak else None
    return list(found.values())


def _words(texts: Sequence[tuple[str, float]]) -> list[Word]:
    weights: dict[str, float] = {}
    for text, weight in texts:
        for term, count in terms.sought(terms.abridged(text)).items():
            # A small number in a request is a count or a line, and names no subject.
            if term not in terms.FILLER and not (term.isascii() and _is_slight(term)):
                weights[term] = max(weights.get(term, 0), weight * (1 + math.log(count) / 2))
    return [{term: weight} for term, weight in weights.items()]


def _is_slight(term: str) -> bool:
    return len(term) < (3 if term.isdigit() else 2)
