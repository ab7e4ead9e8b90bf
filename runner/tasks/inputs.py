"""What a task brings besides its text: documents, and the submissions that joined it."""

from collections.abc import Sequence
from pathlib import Path

from crewline.runner.errors import TooLarge, UserError
from crewline.runner.messages.envelope import check_text, one_line
from crewline.runner.owners import Merged
from crewline.runner.skills import skill_text
from crewline.runner.storage import Reader, Transaction
from crewline.runner.values import Document

MAX_DOCUMENTS = 50
MAX_DOCUMENTS_BYTES = 256 * 1024


def check_documents(documents: Sequence[Document]) -> None:
    if len(documents) > MAX_DOCUMENTS:
        raise TooLarge(f"A task takes up to {MAX_DOCUMENTS} documents.")
    if len({each.name for each in documents}) < len(documents):
        raise UserError("Two of the task's documents have the same name.")
    for each in documents:
        if not each.name.strip():
            raise UserError("A document needs a name.")
        check_text(each.name + each.text)
    if (size := _size(documents)) > MAX_DOCUMENTS_BYTES:
        limit = MAX_DOCUMENTS_BYTES // 1024
        raise TooLarge(f"The documents come to {size:,} bytes, and the limit is {limit} KiB.")


def fit_together(older: Sequence[Document], newer: Sequence[Document]) -> bool:
    both = list({each.name: each for each in (*older, *newer)}.values())
    return len(both) <= MAX_DOCUMENTS and _size(both) <= MAX_DOCUMENTS_BYTES


async def add_documents(tx: Transaction, task: int, documents: Sequence[Document]) -> None:
    """One takes the place of an earlier one of its name."""
    await tx.run_many(
        "INSERT INTO task_documents VALUES (?, ?, ?)"
        " ON CONFLICT DO UPDATE SET text = excluded.text",
        [(task, each.name, each.text) for each in documents],
    )


async def documents_of(db: Reader, task: int) -> tuple[Document, ...]:
    rows = await db.all(
        "SELECT name, text FROM task_documents WHERE task = ? ORDER BY rowid", (task,)
    )
    return tuple(Document(*row) for row in rows)


async def merged_into(db: Reader, task: int) -> tuple[Merged, ...]:
    rows = await db.all("SELECT text, data FROM task_merges WHERE task = ? ORDER BY rowid", (task,))
    return tuple(Merged(*row) for row in rows)


def as_instructions(documents: Sequence[Document], tag: str, home: Path) -> str:
    sections = (
        f"[document {tag}] {one_line(each.name)}\n{each.text.strip()}" for each in documents
    )
    return "\n\n".join((skill_text("task-documents", home), *sections, f"[documents end {tag}]"))


def _size(documents: Sequence[Document]) -> int:
    return sum(len(f"{each.name}{each.text}".encode()) for each in documents)
