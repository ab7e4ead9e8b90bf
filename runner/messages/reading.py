"""How far a person has read each group's timeline. Every browser and device shares the mark."""

from dataclasses import dataclass

from crewline.runner.events import MessagesRead
from crewline.runner.messages.commands import ListUnread, MarkRead
from crewline.runner.messages.values import Unread
from crewline.runner.pool import roster
from crewline.runner.pool.parts import Parts
from crewline.runner.storage import Reader

# CROSS keeps the order, so that only unread messages are looked at.
_UNREAD = (
    "SELECT g.id, count(*), min(number) FROM groups g CROSS JOIN messages m"
    " ON m.group_id = g.id AND m.number > g.read_number WHERE NOT g.removed AND m.hops > 0"
)


async def unread_in(db: Reader, group: str) -> Unread | None:
    row = await db.one(f"{_UNREAD} AND g.id = ? GROUP BY g.id", (group,))
    return Unread(*row) if row else None


@dataclass(frozen=True)
class ReadingCommands:
    parts: Parts

    async def list_unread(self, command: ListUnread) -> tuple[Unread, ...]:
        rows = await self.parts.db.all(f"{_UNREAD} GROUP BY g.id")
        return tuple(Unread(*row) for row in rows)

    async def mark_read(self, command: MarkRead) -> None:
        async with self.parts.db.write() as tx:
            row = await roster.group_row(tx, command.group)
            last = row["last_number"]
            through = last if command.through is None else min(command.through, last)
            if through > row["read_number"]:
                await tx.run("UPDATE groups SET read_number = ? WHERE id = ?", (through, row["id"]))
                await self.parts.journal.append(tx, MessagesRead(command.group))
