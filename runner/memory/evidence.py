"""What there is to learn from. Whose words are whose is settled here, before a model sees them."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from itertools import zip_longest

from crewline.runner.errors import UserError
from crewline.runner.memory import audiences, lessons, receipts, store
from crewline.runner.memory.learning_commands import RecordEvidence
from crewline.runner.memory.values import SHARED, Draft, Recount
from crewline.runner.messages.envelope import check_text, one_line, pasteable
from crewline.runner.storage import Reader, Transaction

CHUNK_CHARACTERS = 8000
BATCH_CHARACTERS = 24_000
_BATCH_PIECES = 100
_CONTEXT_CHARACTERS = 2000
_SHORTEST_SECRET = 12


@dataclass(frozen=True)
class Piece:
    author: str
    source: str
    said: str = ""
    """An operator's own words, which alone can become a rule."""
    result: str = ""
    """An agent's, which can become an unverified note."""
    context: str = ""
    """Anybody else's, which can become nothing."""
    task: int | None = None
    id: int = 0


def own_and_quoted(text: str) -> tuple[str, str]:
    lines: dict[bool, list[str]] = {False: [], True: []}
    for line in pasteable(text).split("\n"):
        lines[line.lstrip().startswith(">")].append(line)
    return "\n".join(lines[False]).strip(), "\n".join(lines[True])


def chunks(text: str) -> list[str]:
    """Cut between lines where there are any."""
    found = []
    while len(text) > CHUNK_CHARACTERS:
        cut = text.rfind("\n", CHUNK_CHARACTERS // 2, CHUNK_CHARACTERS) + 1 or CHUNK_CHARACTERS
        found.append(text[:cut])
        text = text[cut:]
    return [*found, text]


async def record(tx: Transaction, command: RecordEvidence) -> None:
    if command.audience == SHARED or not audiences.AUDIENCE.fullmatch(command.audience):
        raise UserError(f"Nothing is learnt for the audience `{one_line(command.audience)}`.")
    if command.text.strip():
        check_text(command.text)
    said, context = own_and_quoted(command.text) if command.trusted else ("", command.text)
    piece = Piece(one_line(command.author), command.source, said, context=context)
    await _put(tx, f"said:{command.key}", command.group, command.audience, piece)


async def withdraw(tx: Transaction, key: str) -> None:
    within = "SELECT DISTINCT key FROM memory_evidence WHERE key > ?1 || ':' AND key < ?1 || ';'"
    for [each] in ((f"said:{key}",), *await tx.all(within, (f"said:{key}",))):
        await _take_back(tx, each, "")


async def record_task(
    tx: Transaction, recount: Recount, audience: str | None
) -> tuple[str, str] | None:
    """Answers with the group and the audience of the account that it adds to, if any."""
    if audience is None or not recount.request:
        return None
    task, group, request = recount.circumstances.task, recount.circumstances.top, recount.request
    key = f"task:{task}"
    if not await tx.one("SELECT 1 FROM memory_evidence WHERE key = ?", (key,)):
        said, context = own_and_quoted(request) if recount.by_person else ("", request)
        author = one_line(recount.requester)
        piece = Piece(author, f"task {task}", said, recount.result, context, task)
        await _put(tx, key, group, audience, piece)
    return group, audience


def without_secrets(text: str, secrets: Collection[str]) -> str:
    """A result may hold one, and what the extractor never sees cannot reach other agents."""
    for secret in sorted(secrets, key=len, reverse=True):
        text = text.replace(secret, "[secret]") if len(secret) >= _SHORTEST_SECRET else text
    return text


async def next_batch(db: Reader, group: str, audience: str) -> list[Piece]:
    """The oldest that wait, as many as fit in one task."""
    rows = await db.all(
        "SELECT author, source, said, result, context, task, id FROM memory_evidence"
        " WHERE (group_id, audience, waiting) = (?, ?, 1) ORDER BY id LIMIT ?",
        (group, audience, _BATCH_PIECES),
    )
    batch, room = [], BATCH_CHARACTERS
    for piece in (Piece(*row) for row in rows):
        if (room := room - len(piece.said + piece.result + piece.context)) < 0:
            break
        batch.append(piece)
    return batch


async def _put(tx: Transaction, key: str, group: str, audience: str, piece: Piece) -> None:
    piece = replace(piece, context=pasteable(piece.context[:_CONTEXT_CHARACTERS]).strip())
    texts = zip_longest(chunks(piece.said), chunks(pasteable(piece.result)), fillvalue="")
    new = [(said, result, piece.context) for said, result in texts]
    stored = "SELECT said, result, context FROM memory_evidence WHERE key = ? ORDER BY id"
    if new == [tuple(row) for row in await tx.all(stored, (key,))]:
        return
    await _take_back(tx, key, piece.said)
    if not any(new[0]):
        return
    await tx.run_many(
        "INSERT INTO memory_evidence"
        " (key, audience, group_id, task, author, source, said, result, context)"
        " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
        [(key, audience, group, piece.task, piece.author, piece.source, *each) for each in new],
    )
    if piece.said or piece.result:
        await receipts.note(tx, group, audience)


async def _take_back(tx: Transaction, key: str, still_said: str) -> None:
    """Removes evidence, and the rules from it whose words their author has since removed."""
    gone = "DELETE FROM memory_evidence WHERE key = ? RETURNING audience, group_id, source"
    for audience, group, source in set(map(tuple, await tx.all(gone, (key,)))):
        if account := await store.account_of(tx, audience, group):
            body = lessons.still_standing(account.body, source, still_said)
            await store.put_account(tx, Draft(audience, group, account.title, body, account.topics))
