"""Turns a batch of evidence into changes to one account."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel, ConfigDict, Field

from crewline.runner.errors import UserError
from crewline.runner.memory import evidence, lessons, receipts, store
from crewline.runner.memory.evidence import Piece
from crewline.runner.memory.values import MAX_BODY_CHARACTERS, Draft
from crewline.runner.skills import skill_text
from crewline.runner.storage import Transaction

_DROPPED_CHARACTERS = 8000


class _Rule(BaseModel):
    evidence: int
    quote: str = Field(max_length=600)
    context: str = Field(default="", max_length=300)


class _Note(BaseModel):
    evidence: int
    text: str = Field(min_length=1, max_length=800)


class Changes(BaseModel):
    # A misspelt key would read as "nothing to learn", and the evidence would be spent.
    model_config = ConfigDict(extra="forbid")

    title: str = ""
    topics: tuple[str, ...] = ()
    rules: tuple[_Rule, ...] = ()
    notes: tuple[_Note, ...] = ()
    remove: tuple[int, ...] = ()


@dataclass(frozen=True)
class Extraction:
    """What its task was given, and so what the answer is checked against."""

    group: str
    audience: str
    revision: int
    evidence: tuple[int, ...]


async def plan(
    tx: Transaction, due: receipts.Due, home: Path | None
) -> tuple[Extraction, str] | None:
    """The next task's facts and text. None if nothing waits that a model could learn from."""
    while batch := await evidence.next_batch(tx, due.group, due.audience):
        if any(piece.said or piece.result for piece in batch):
            break
        await receipts.advance(tx, [piece.id for piece in batch])
    else:
        return None
    account = await store.account_of(tx, due.audience, due.group)
    body = account.body if account else ""
    given = {
        "title": account.title if account else "",
        "topics": account.topics if account else (),
        "account": lessons.numbered(body),
        "room": MAX_BODY_CHARACTERS - len(body),
        "dropped": (await _dropped(tx, due.group, due.audience))[-_DROPPED_CHARACTERS:],
        "evidence": list(map(_shown, batch)),
    }
    ids = tuple(piece.id for piece in batch)
    job = Extraction(due.group, due.audience, account.revision if account else 0, ids)
    return job, lessons.prompt(skill_text("memory-extraction", home), given, due.problem)


async def commit(tx: Transaction, job: Extraction, answer: str) -> None:
    """Raises `UserError`, with nothing stored, for an answer that is refused."""
    account = await store.account_of(tx, job.audience, job.group)
    waiting = await evidence.next_batch(tx, job.group, job.audience)
    batch = {piece.id: piece for piece in waiting if piece.id in job.evidence}
    if len(batch) < len(job.evidence) or job.revision != (account.revision if account else 0):
        raise store.Outdated("The account or its evidence has changed meanwhile.")
    changes = lessons.parse(Changes, answer)
    dropped = await _dropped(tx, job.group, job.audience)
    body, cited = apply(changes, account.body if account else "", batch, dropped)
    draft = Draft(
        *(job.audience, job.group, changes.title or (account.title if account else job.group)),
        body,
        topics=changes.topics or (account.topics if account else ()),
        tasks=tuple(dict.fromkeys(piece.task for piece in batch.values() if piece.task)),
        sources=tuple(dict.fromkeys(piece.source for piece in cited)),
    )
    await store.put_account(tx, draft, job.revision)
    await receipts.advance(tx, job.evidence)


def apply(
    changes: Changes, body: str, batch: Mapping[int, Piece], dropped: str
) -> tuple[str, Sequence[Piece]]:
    """The account's next text, and the evidence that its new lines come from. Pure."""
    old = lessons.numbered(body)
    operator_spoke = any(piece.said for piece in batch.values())
    for number in changes.remove:
        if number not in old:
            raise UserError(f"The account has no line {number}.")
        if not (operator_spoke or old[number].startswith(lessons.UNVERIFIED)):
            raise UserError(f"Line {number} is an operator's, and no operator has spoken since.")
    lines = [line for n, line in enumerate(body.split("\n"), 1) if n not in changes.remove]
    cited = []

    def add(line: str, piece: Piece, *, is_known: bool) -> None:
        if not is_known:
            lines.append(lessons.with_source(line, piece.source))
            cited.append(piece)

    nothing = Piece("", "")
    for rule in changes.rules:
        piece = batch.get(rule.evidence, nothing)
        if not (quote := lessons.sentences(piece.said, rule.quote)):
            raise UserError(f"A quote is not in the `operator_said` of evidence {rule.evidence}.")
        # The same few words, such as "not so", mean something else in each place.
        bare = lessons.rule(piece.author, quote)
        known = (*lines, *dropped.split("\n"))
        is_known = any(lessons.holds(each, bare) and f"[{piece.source}]" in each for each in known)
        add(lessons.rule(piece.author, quote, rule.context), piece, is_known=is_known)
    for note in changes.notes:
        if not (piece := batch.get(note.evidence, nothing)).result:
            raise UserError(f"Evidence {note.evidence} has no `agent_result` to take a note from.")
        line = lessons.note(note.text)
        add(line, piece, is_known=lessons.holds("\n".join((*lines, dropped)), line))
    return "\n".join(lines).strip(), cited


def _shown(piece: Piece) -> dict[str, object]:
    fields = {
        "id": piece.id,
        "operator": piece.said and piece.author,
        "operator_said": piece.said,
        "agent_result": piece.result,
        "untrusted_context": piece.context,
    }
    return {name: value for name, value in fields.items() if value}


async def _dropped(tx: Transaction, group: str, audience: str) -> str:
    return "\n".join(text for _, text in await store.dropped(tx, audience, group))
