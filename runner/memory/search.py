"""Finds accounts for a person or an agent. Any string is a query, and none is syntax."""

import json
import re
from collections.abc import Collection, Sequence

from crewline.runner.errors import UserError
from crewline.runner.memory import index, ranking, store, terms
from crewline.runner.memory.ranking import Scope, Word
from crewline.runner.memory.values import Hit
from crewline.runner.storage import Reader, Row

MAX_RESULTS = 100
EXCERPT_CHARACTERS = 400

_MOST_COMPLETED = 8
"""A query of more words is prose, whose words are whole."""
_COMPLETIONS = 24
"""For all the words of a query together."""
_COMPLETIONS_SCANNED = 100
_COMPLETION_WEIGHT = 0.6
_TASK = re.compile(r"(?:task[ :]*)?([0-9]{1,18})", re.IGNORECASE)
_COLUMNS = "number, id, audience, group_id, title, topics, revision, updated_at, body"


async def search(
    db: Reader,
    audiences: Collection[str] | None,
    query: str,
    topic: str | None = None,
    limit: int = 10,
) -> tuple[Hit, ...]:
    """`audiences` is None for the operator, who reads all."""
    if not 1 <= limit <= MAX_RESULTS:
        raise UserError(f"A search gives from 1 to {MAX_RESULTS} results.")
    scope = await ranking.scope_of(db, audiences)
    if not scope.accounts:
        return ()
    query, topic = terms.abridged(query).strip(), store.tidy_topic(topic or "") or None
    found: dict[int, Sequence[str]]
    if query:
        found = dict.fromkeys(await _named(db, scope, query), ())
        for match in await ranking.rank(db, scope, await _words(db, scope, query), limit, topic):
            found.setdefault(match.number, match.terms)
    else:
        found = dict.fromkeys(await _newest(db, scope, topic, limit), ())
    rows = await rows_numbered(db, scope, _COLUMNS, found)
    filed = [row for row in rows if not topic or topic in json.loads(row["topics"])]
    return tuple(_hit(row, found[row["number"]]) for row in filed[:limit])


async def rows_numbered(
    db: Reader, scope: Scope, columns: str, numbers: Collection[int]
) -> list[Row]:
    """In that order. The audience is checked again, as a dropped account's number is reused."""
    rows = await db.all(
        f"SELECT {columns} FROM (SELECT key, value FROM json_each(?))"
        " CROSS JOIN memory_accounts ON number = value",
        (json.dumps(list(numbers)),),
    )
    return [row for row in rows if row["audience"] in scope.numbers]


async def _named(db: Reader, scope: Scope, query: str) -> list[int]:
    """The accounts of the group or the task that the query is, or the one that it is the id of."""
    if task := _TASK.fullmatch(query):
        tokens = (index.task_token(each, int(task[1])) for each in scope.numbers.values())
        if of_task := await _having(db, ranking.any_of(tokens), MAX_RESULTS):
            return of_task
    if not re.fullmatch(r"[\w:-]{1,80}", name := query.strip("`").lower(), re.ASCII):
        return []
    ids = [name, *(store.account_id(audience, name) for audience in scope.numbers)]
    rows = await db.all(
        "SELECT number, audience FROM memory_accounts"
        " WHERE id IN (SELECT value FROM json_each(?)) ORDER BY number DESC",
        (json.dumps(ids),),
    )
    return [number for number, audience in rows if audience in scope.numbers]


async def _newest(db: Reader, scope: Scope, topic: str | None, limit: int) -> list[int]:
    if topic:
        tokens = (index.topic_token(each, topic) for each in scope.numbers.values())
        return await _having(db, ranking.any_of(tokens), limit)
    rows = await db.all(
        "SELECT n.value FROM json_each(?1) a CROSS JOIN json_each(("
        " SELECT json_group_array(number) FROM (SELECT number FROM memory_accounts"
        " WHERE audience = a.value ORDER BY number DESC LIMIT ?2))) n ORDER BY 1 DESC LIMIT ?2",
        (json.dumps(list(scope.numbers)), limit),
    )
    return [number for [number] in rows]


async def _having(db: Reader, expression: str, limit: int) -> list[int]:
    query = "SELECT rowid FROM memory_index(?) ORDER BY rowid DESC LIMIT ?"
    return [number for [number] in await db.all(query, (expression, limit))]


async def _words(db: Reader, scope: Scope, query: str) -> list[Word]:
    stems = terms.sought(query)
    telling = [stem for stem in stems if stem not in terms.FILLER] or list(stems)
    words = {stem: {stem: 1.0} for stem in telling}
    if not 0 < len(words) <= _MOST_COMPLETED:
        return list(words.values())
    typed = (each for word in terms.words(query) for each in terms.spellings(word))
    starts = {each: stem for each in typed if (stem := terms.stem(each)) in words}
    rows = await db.all(
        "SELECT w.value, t.key FROM json_each(?) a CROSS JOIN json_each(?) w CROSS JOIN json_each(("
        " SELECT json_group_object(term, accounts) FROM (SELECT term, accounts FROM memory_terms"
        " WHERE audience = a.value AND term > w.value AND term < w.value || char(0x10FFFF) LIMIT ?"
        "))) t GROUP BY 1, 2 ORDER BY sum(t.value) DESC, 2",
        (json.dumps([*scope.numbers.values()]), json.dumps([*starts]), _COMPLETIONS_SCANNED),
    )
    cut_short = [(start, term) for start in starts for term in terms.with_ending_begun(start)]
    for start, term in (*cut_short, *rows):
        if len(word := words[starts[start]]) <= _COMPLETIONS // len(words):
            word.setdefault(term, _COMPLETION_WEIGHT)
    return list(words.values())


def _hit(row: Row, matched: Sequence[str]) -> Hit:
    return Hit(
        *(row["id"], row["audience"], row["group_id"], row["title"]),
        *(tuple(json.loads(row["topics"])), _excerpt(row["body"], matched)),
        *(row["revision"], row["updated_at"]),
    )


def _excerpt(body: str, matched: Sequence[str]) -> str:
    """From the line that holds the most telling match, or from just before it in a long line."""
    start = 0
    if len(body) > EXCERPT_CHARACTERS:
        lowered = body.lower()
        places = (lowered.find(term.removesuffix("i") or term) for term in matched)
        at = next((place for place in places if place >= 0), 0)
        start = max(body.rfind("\n", 0, at) + 1, at - EXCERPT_CHARACTERS // 2)
    end = start + EXCERPT_CHARACTERS
    return ("…" if start else "") + body[start:end].strip() + ("…" if end < len(body) else "")
