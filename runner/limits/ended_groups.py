"""Deletes a group that ended long ago, once its history has been pruned and its files are gone."""

from crewline.runner.pool.parts import Parts

# One that has moved away has an ending too, but the hub still needs its outputs and its spending.
LONG_ENDED = """
    SELECT group_id FROM (
        SELECT group_id FROM endings JOIN groups ON id = group_id
        WHERE ended_at < :before AND NOT removed
        UNION ALL SELECT id FROM groups g WHERE disposable AND parent NOT NULL  -- A subtask's.
        AND NOT EXISTS (SELECT 1 FROM tasks WHERE group_id = g.id)
        AND id NOT IN (SELECT group_id FROM endings)
    ) e WHERE NOT EXISTS (
        SELECT 1 FROM agents a WHERE a.group_id = e.group_id AND (running OR since >= :before)
    ) AND NOT EXISTS (
        SELECT 1 FROM tasks t
        WHERE t.group_id = e.group_id AND coalesce(t.ended_at, :before) >= :before
    ) AND NOT EXISTS (
        SELECT 1 FROM jobs j INDEXED BY running_jobs
        WHERE j.ended_at IS NULL AND j.group_id = e.group_id
    )
"""
# Newest first, so that side groups go before their parents. A reviewer or a race's entrant stays
# for as long as the thread that may still ask for it.
_SPENT = f"""
    SELECT id, last_number FROM groups WHERE id IN ({LONG_ENDED}) AND NOT declared
    AND (top IS NULL OR top IN ({LONG_ENDED}) OR id NOT IN (SELECT group_id FROM endings))
    AND id NOT IN (
        SELECT group_id FROM tasks UNION SELECT group_id FROM messages
        UNION SELECT group_id FROM jobs UNION SELECT group_id FROM decisions WHERE state = 'open'
        UNION SELECT group_id FROM agents WHERE id IN (
            SELECT agent FROM runs UNION SELECT agent FROM deliveries UNION SELECT agent FROM parked
        )
    ) ORDER BY rowid DESC
"""
_IS_UNTOUCHED = """
    SELECT 1 FROM groups WHERE id = :group AND last_number = :messages
    AND (disposable OR id IN (SELECT group_id FROM endings WHERE group_id = :group))
    AND NOT EXISTS (SELECT 1 FROM groups WHERE parent = :group)
    AND NOT EXISTS (SELECT 1 FROM tasks WHERE group_id = :group)
    AND NOT EXISTS (SELECT 1 FROM agents WHERE group_id = :group AND (running OR since >= :before))
"""
_ITS_AGENTS = "(SELECT id FROM agents WHERE group_id = :group)"
_DELETE = (
    f"DELETE FROM transitions WHERE agent IN {_ITS_AGENTS}",
    f"DELETE FROM transcripts WHERE agent IN {_ITS_AGENTS}",
    "DELETE FROM agents WHERE group_id = :group",
    "DELETE FROM snapshots WHERE group_id = :group",
    "DELETE FROM spending WHERE scope = 'thread' AND name = :group",
    "DELETE FROM endings WHERE group_id = :group",
    "DELETE FROM groups WHERE id = :group",
)


async def forget_groups(parts: Parts, before: float) -> None:
    """A workspace that is still there has unpushed work, and keeps its group."""
    workspaces = parts.launcher.worksites.workspaces
    for group, messages in await parts.db.all(_SPENT, {"before": before}):
        values = {"group": group, "messages": messages, "before": before}
        if (path := workspaces.path(group)).exists():
            continue
        async with parts.db.write() as tx:
            if await tx.one(_IS_UNTOUCHED, values):
                for statement in _DELETE:
                    await tx.run(statement, values)
                path.with_name(f".{path.name}.lock").unlink(missing_ok=True)
