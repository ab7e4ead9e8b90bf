"""What an agent is to do next: the head of its queue, with all that driving it needs."""

from typing import Any

from crewline.runner.assignments import Target
from crewline.runner.messages.deliveries import OPEN, Reminder
from crewline.runner.pool.records import Work
from crewline.runner.pool.roster import CHECKOUT
from crewline.runner.storage import Reader

_PLANNING = """coalesce((SELECT is_plan FROM tasks WHERE agent = {agent} AND started_at IS NOT NULL
    ORDER BY started_at DESC LIMIT 1), 0)"""


async def is_planning(db: Reader, agent: str) -> bool:
    """From a plan's start until another task, so that no message or answer passes for approval."""
    [(planning,)] = await db.all(f"SELECT {_PLANNING.format(agent='?')}", (agent,))
    return bool(planning)


async def next_work(
    db: Reader, agent: str, besides: int = 0, only: int | None = None
) -> Work | None:
    """The head of the agent's queue, or `only` that delivery if it is still open."""
    row = await db.one(
        f"""
        SELECT d.id AS delivery, d.tag, d.misses, d.reminders, d.reminder, m.group_id AS "group",
            m.number, m.sender, s.name AS sender_name, m.hops, m.intent, m.content_type,
            m.conversation, m.reply_to, t.id AS task, t.key, t.checkout, t.time_limit,
            coalesce(t.is_plan, {_PLANNING.format(agent="d.agent")}) AS is_plan,
            coalesce(t.sequel, m.text) AS text, coalesce(t.spent, 0) AS spent,
            coalesce(t.briefed, 0) AS briefed, d.rank, t.integration, t.model, t.effort, t.owner,
            t.background IS 1 AS background, t.provisional IS 1 AS provisional, t.root, t.lane,
            EXISTS (SELECT 1 FROM task_documents WHERE task = t.id) AS documented,
            EXISTS (SELECT 1 FROM memory_accounts) AS has_memory,
            t.workspace_note, t.checkout IS g.checkout AS workspace_current, g.slotless
        FROM deliveries d
        JOIN messages m ON m.id = d.message
        JOIN groups g ON g.id = m.group_id
        LEFT JOIN agents s ON s.id = m.sender
        LEFT JOIN tasks t ON t.message = m.id
        WHERE d.agent = ? AND d.{OPEN} AND d.id != ?
            AND t.waiting IS NOT 1 {"AND d.id = ?" if only else ""}
        ORDER BY d.rank, d.id LIMIT 1
        """,
        (agent, besides, only) if only else (agent, besides),
    )
    if row is None:
        return None
    parsed: dict[str, Any] = {
        "reminder": row["reminder"] and Reminder(row["reminder"]),
        "checkout": row["checkout"] and CHECKOUT.validate_json(row["checkout"]),
    }
    facts = dict(row) | parsed
    target = Target(facts.pop("integration"), facts.pop("model"), facts.pop("effort"))
    return Work(**facts, target=target if row["task"] else None)
