"""What a new session is told of the conversation that it takes over."""

import json
from collections.abc import Collection, Iterator
from pathlib import Path

from crewline.runner.pool import views
from crewline.runner.skills import skill_text
from crewline.runner.storage import Reader, Row

MOST_CHARACTERS = 12_000
"""Small enough for every CLI to take it as a paste."""
_ENTRY_CHARACTERS = 2000
_LOOK_BACK = 500

_FORERUNNERS = """
    SELECT a.id, a.progress, a.past FROM agents me JOIN agents a USING (group_id)
    WHERE me.id = ? AND (a.id = me.id OR (me.position = 0 AND a.position = 0 AND a.removed))
"""
# What is still on its way will arrive by itself, and what never arrived is no part of it.
_CONVERSATION = f"""
    WITH ours AS ({_FORERUNNERS}),
        recent AS (SELECT * FROM messages WHERE group_id = ? ORDER BY number DESC LIMIT ?)
    SELECT m.sender, m.text, t.state, t.result,
        (SELECT group_concat(agent, ', ') FROM deliveries WHERE message = m.id) AS recipients
    FROM recent m LEFT JOIN tasks t ON t.message = m.id
    WHERE iif(
        t.id,
        t.agent IN (SELECT id FROM ours) AND t.started_at AND t.ended_at,
        m.sender IN (SELECT id FROM ours) OR EXISTS (
            SELECT 1 FROM deliveries
            WHERE message = m.id AND state = 'done' AND agent IN (SELECT id FROM ours)
        )
    )
    ORDER BY m.number
"""


async def brief_for(
    db: Reader, group: str, agent: str, home: Path, secrets: Collection[str] = ()
) -> str:
    """Of the agent's own past, and for a lead that of those it replaced. Empty with none.

    What speaks of one of the `secrets` is left out.
    """
    forerunners = await db.all(_FORERUNNERS, (agent,))
    entries = await entries_of(db, group, agent, secrets)
    entries += [note for note in _last_note(forerunners) if not _holds(secrets, note)]
    sections = [skill_text("handover", home), *fitted(entries)] if entries else []
    if any(row["past"] for row in forerunners):
        sections.append(skill_text("moved", home))
    return "\n\n".join(sections)


async def entries_of(db: Reader, group: str, agent: str, secrets: Collection[str]) -> list[str]:
    """What it brought from other machines comes first."""
    stored = [row["past"] for row in await db.all(_FORERUNNERS, (agent,)) if row["past"]]
    brought = [entry for past in stored for entry in json.loads(past) if not _holds(secrets, entry)]
    rows = await db.all(_CONVERSATION, (agent, group, _LOOK_BACK))
    return brought + [
        _entry(row) for row in rows if not _holds(secrets, row["text"], row["result"])
    ]


def fitted(entries: list[str]) -> list[str]:
    """The first, which tends to say what it is all for, and as many of the last as fit."""
    first, *rest = entries
    room, kept = MOST_CHARACTERS - len(first), len(rest)
    while kept and (room := room - len(rest[kept - 1])) >= 0:
        kept -= 1
    return [first, *([f"[{kept} more are left out.]"] if kept else []), *rest[kept:]]


def _holds(secrets: Collection[str], *texts: str | None) -> bool:
    return any(secret in text for text in texts if text for secret in secrets)


def _entry(row: Row) -> str:
    if row["state"] is None:
        return _quoted(f"Message from {row['sender']} to {row['recipients']}", row["text"])
    request = _quoted(f"Task from {row['sender']}", row["text"])
    outcome = "Its result" if row["state"] == "done" else f"It ended as {row['state']}"
    return f"{request}\n{_quoted(outcome, row['result'] or '')}"


def _last_note(agents: list[Row]) -> Iterator[str]:
    """All that is known of a turn that was cut short."""
    if notes := [
        views.PROGRESS.validate_json(row["progress"]) for row in agents if row["progress"]
    ]:
        note = max(notes, key=lambda each: each.at)
        lines = (note.summary, *note.todos, note.next_step and f"Next: {note.next_step}")
        yield _quoted("The last report of progress", "\n".join(filter(None, lines)))


def _quoted(heading: str, text: str) -> str:
    if len(text) > _ENTRY_CHARACTERS:
        half = _ENTRY_CHARACTERS // 2
        text = f"{text[:half]}\n[…]\n{text[-half:]}"
    lines = [f"> {line}" for line in text.splitlines()]
    return "\n".join([f"{heading}{':' if lines else '.'}", *lines])
