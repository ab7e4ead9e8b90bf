"""The messages of all groups that did not reach someone."""

from dataclasses import dataclass

from crewline.runner.messages.commands import ListDeadLetters
from crewline.runner.messages.envelope import one_line
from crewline.runner.messages.values import DeadLetter
from crewline.runner.storage import Database

MOST = 200


@dataclass(frozen=True)
class DeadLetterCommands:
    db: Database

    async def list_dead_letters(self, command: ListDeadLetters) -> tuple[DeadLetter, ...]:
        rows = await self.db.all(
            "SELECT m.group_id, m.number, m.created_at, m.sender, d.agent, d.detail,"
            " (SELECT id FROM tasks WHERE group_id = m.group_id AND message = m.id),"
            " a.removed OR a.group_id != m.group_id, substr(m.text, 1, 2000)"
            " FROM deliveries d JOIN messages m ON m.id = d.message"
            " JOIN groups g ON g.id = m.group_id JOIN agents a ON a.id = d.agent"
            " WHERE d.state = 'dead' AND NOT g.removed ORDER BY d.id DESC LIMIT ?",
            (MOST,),
        )
        return tuple(
            DeadLetter(
                group, number, at, sender, agent, why, one_line(text), task, not (task or left)
            )
            for group, number, at, sender, agent, why, task, left, text in rows
        )
