"""Reports an agent's terminal bell, once for each task. tmux keeps it while the service is down."""

from crewline.runner.events import BellRang
from crewline.runner.pool import roster
from crewline.runner.pool.parts import Parts
from crewline.runner.storage import Schema
from crewline.runner.tasks import ledger

SCHEMA = Schema("bells", ["CREATE TABLE bells (task INTEGER PRIMARY KEY)"])


async def report(parts: Parts, agent: str) -> None:
    async with parts.db.write() as tx:
        group = (await roster.member(tx, agent)).group
        task = next((t for t in await ledger.open_tasks(tx, group) if t.agent == agent), None)
        if task and await tx.one("INSERT OR IGNORE INTO bells VALUES (?) RETURNING 1", (task.id,)):
            await parts.journal.append(tx, BellRang(group, task))
    await parts.panes.forget_bell(agent)
