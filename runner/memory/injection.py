"""Adds notes to a task just before its paste, and records what it was given and why."""

import asyncio
import json
import time
from dataclasses import replace

from pydantic import TypeAdapter

from crewline.runner.memory import audiences, ranking, records
from crewline.runner.memory.selection import Wish, select
from crewline.runner.memory.values import Injection, Want
from crewline.runner.messages.envelope import pasteable
from crewline.runner.pool.parts import Parts
from crewline.runner.pool.records import Work
from crewline.runner.shipping.store import Store
from crewline.runner.skills import skill_text
from crewline.runner.storage import Reader, Schema, Transaction
from crewline.runner.values import Checkout
from crewline.runner.workspaces.git import GitError

SCHEMA = Schema(
    "memory-injections",
    [
        """
        CREATE TABLE memory_injections (
            task INTEGER NOT NULL REFERENCES tasks ON DELETE CASCADE,
            agent TEXT NOT NULL,
            session TEXT,            -- NULL until the CLI has confirmed the paste
            versions TEXT NOT NULL,  -- of the summaries in it
            record TEXT NOT NULL
        );
        CREATE INDEX injections_of_task ON memory_injections (task);
        CREATE INDEX injections_of_session ON memory_injections (agent, session);
        """,
        """
        CREATE TABLE injections_of_any_task (
            task INTEGER NOT NULL,   -- another machine's is not in `tasks`
            agent TEXT NOT NULL,
            session TEXT,
            versions TEXT NOT NULL,
            record TEXT NOT NULL
        );
        INSERT INTO injections_of_any_task SELECT * FROM memory_injections ORDER BY rowid;
        DROP TABLE memory_injections;
        ALTER TABLE injections_of_any_task RENAME TO memory_injections;
        CREATE INDEX injections_of_task ON memory_injections (task);
        CREATE INDEX injections_of_session ON memory_injections (agent, session);
        """,
    ],
)

_INJECTION = TypeAdapter(Injection)
_PATHS_SECONDS = 1
_CONTEXT_WEIGHT = 0.5
_PATHS_WEIGHT = 0.7


async def notes_for(parts: Parts, agent: str, session: str, work: Work, context: str) -> str:
    if not (work.task and (work.has_memory or parts.keeper) and parts.settings.memory.enabled):
        return ""
    task = await records.circumstances(parts.db, work.task)
    want = Want(task, agent, session, work.tag, work.text, context)
    if parts.keeper:
        return await parts.keeper.notes(want)
    return await give(parts, want, audiences.of(parts.settings, task).read) or ""


async def give(parts: Parts, want: Want, readable: tuple[str, ...]) -> str | None:
    """The notes. None if there was nothing to consider, and so nothing to record."""
    db, task = parts.db, want.circumstances
    scope = await ranking.scope_of(db, readable)
    if not scope.accounts:
        return None
    earlier = await db.all(
        "SELECT task, versions FROM memory_injections WHERE agent = ? AND session = ?",
        (want.agent, want.session),
    )
    if any(row["task"] == task.task for row in earlier):
        return None  # It goes on after a wait or a reminder.
    held = {version for row in earlier for version in json.loads(row["versions"])}
    wish = Wish((task.group, task.top), task.asked.related, await _about(parts, want))
    preface = pasteable(skill_text("memory-notes", parts.launcher.places.texts))
    chosen = await select(db, scope, wish, held, preface, want.tag)
    if not chosen.considered:
        return None
    record = _INJECTION.dump_json(Injection(time.time(), readable, chosen.text, chosen.considered))
    async with db.write() as tx:
        await tx.run(
            "DELETE FROM memory_injections WHERE task = ? AND session IS NULL", (task.task,)
        )
        await tx.run(
            "INSERT INTO memory_injections VALUES (?, ?, NULL, ?, ?)",
            (task.task, want.agent, json.dumps(chosen.given), record.decode()),
        )
    return chosen.text


async def received(tx: Transaction, task: int, session: str) -> None:
    await tx.run(
        "UPDATE memory_injections SET session = ? WHERE task = ? AND session IS NULL",
        (session, task),
    )


async def of_task(db: Reader, task: int) -> tuple[Injection, ...]:
    rows = await db.all(
        "SELECT record, session FROM memory_injections WHERE task = ? ORDER BY rowid", (task,)
    )
    return tuple(
        replace(_INJECTION.validate_json(record), received=session is not None)
        for record, session in rows
    )


async def _about(parts: Parts, want: Want) -> list[tuple[str, float]]:
    task = want.circumstances
    if task.asked.hints:
        return [("\n".join(task.asked.hints), 1)]
    texts = [(want.request, 1), (task.title, 1), (want.context, _CONTEXT_WEIGHT)]
    if checkout := task.checkout:
        branch = (checkout.ref or "").partition("refs/heads/")[2] or checkout.base
        texts.append((f"{branch} {await _changed_paths(parts, checkout)}", _PATHS_WEIGHT))
    return texts


async def _changed_paths(parts: Parts, checkout: Checkout) -> str:
    """They only help the choice, so a task does without them rather than wait or fail."""
    if checkout.ref is None:
        return ""
    mirror = Store(parts.launcher.worksites.workspaces.mirror(checkout.repository).path)
    change = f"refs/heads/{checkout.base}...{checkout.commit or checkout.ref}"
    try:
        async with asyncio.timeout(_PATHS_SECONDS):
            names = await mirror("diff", "--name-only", "--no-renames", "-z", change, "--")
    except (GitError, TimeoutError):
        return ""
    return names.decode(errors="replace")
