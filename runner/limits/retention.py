"""What the runner forgets once it is older than `limits.history_days`, and caches that overflow."""

import logging
import secrets
from collections.abc import Callable
from pathlib import Path

from crewline.runner.jobs import table as jobs
from crewline.runner.limits.ended_groups import LONG_ENDED, forget_groups
from crewline.runner.limits.usage import bytes_in
from crewline.runner.messages.deliveries import OPEN
from crewline.runner.pool import roster
from crewline.runner.pool.parts import Parts
from crewline.runner.pruning import prune
from crewline.runner.sandbox.enforcer import GIB
from crewline.runner.workspaces.git import remove_tree

log = logging.getLogger(__name__)

KEPT_TASKS = 50
"""Of a group that has not ended, whatever their age."""

# A task goes together with its subtasks, once nothing is left to do about any of them.
_OLD_ROOTS = f"""
    SELECT id FROM (
        SELECT id, group_id, ended_at,
            row_number() OVER (PARTITION BY group_id ORDER BY id DESC) AS place
        FROM tasks WHERE parent IS NULL
    ) WHERE ended_at < :before AND (place > {KEPT_TASKS} OR group_id IN ({LONG_ENDED}))
    AND id NOT IN (
        SELECT root FROM tasks JOIN subtasks USING (id)
        WHERE root NOT NULL AND (NOT cleared OR coalesce(ended_at, :before) >= :before)
        UNION SELECT coalesce(root, t.id) FROM jobs j JOIN tasks t ON t.id = j.task
        WHERE j.ended_at IS NULL
    )
"""
_TREES = "(SELECT id FROM tasks WHERE id IN {keys} OR root IN {keys})"
_IS_DELIVERED = f"NOT EXISTS (SELECT 1 FROM deliveries WHERE message = messages.id AND {OPEN})"
_FORGET_TREES = (
    f"DELETE FROM jobs WHERE task IN {_TREES}",
    f"DELETE FROM undos WHERE task IN {_TREES}",
    f"DELETE FROM bells WHERE task IN {_TREES}",
    f"DELETE FROM memory_injections WHERE task IN {_TREES}",
    f"DELETE FROM subtasks WHERE id IN {_TREES}",
    "DELETE FROM spending WHERE scope = 'task'"
    f" AND name IN (SELECT CAST(id AS TEXT) FROM {_TREES})",
    f"DELETE FROM messages WHERE id IN (SELECT message FROM tasks WHERE id IN {_TREES})"
    f" AND {_IS_DELIVERED}",
    f"DELETE FROM tasks WHERE id IN {_TREES}",
)
_OLD_ROWS = (
    # The newest stays, as it tells which number the next one has.
    ("events", "at < :before AND number <= :read AND number < (SELECT max(number) FROM events)"),
    ("runs", "ended_at < :before"),
    ("messages", f"created_at < :before AND group_id IN ({LONG_ENDED}) AND {_IS_DELIVERED}"),
    ("jobs", f"ended_at < :before AND group_id IN ({LONG_ENDED})"),
    (
        "decisions",
        "created_at < :before AND state != 'open' AND NOT always AND (ticket IS NULL OR replied)"
        " AND number NOT IN (SELECT decision FROM parked WHERE decision NOT NULL)",
    ),
)


class Retention:
    def __init__(self, parts: Parts, is_busy: Callable[[], bool]) -> None:
        self._parts = parts
        self._is_busy = is_busy
        self._places = parts.launcher.places
        self._trash = self._places.state / "trash"

    async def forget(self, before: float, events_read: int) -> None:
        db = self._parts.db
        read = min([events_read, *self._parts.journal.positions.values()])
        values = {"before": before, "read": read}
        await prune(db, _OLD_ROOTS, values, _FORGET_TREES)
        for table, condition in _OLD_ROWS:
            select = f"SELECT rowid FROM {table} WHERE {condition}"
            await prune(db, select, values, [f"DELETE FROM {table} WHERE rowid IN {{keys}}"])
        await self._forget_files(before)
        await forget_groups(self._parts, before)
        await self.trim_caches()

    async def trim_caches(self) -> None:
        limit = self._parts.settings.limits.cache_gib
        for cache in list((self._places.state / "repository-caches").glob("*")):
            size = 0 if self._is_busy() else await bytes_in([str(cache)]) or 0
            if size > limit * GIB and not self._is_busy():
                log.info("The cache %s is emptied, as it is over %g GiB.", cache.name, limit)
                # The folder itself may be mounted in an idle agent's sandbox.
                for entry in list(cache.iterdir()):
                    self._throw_away(entry)
        await remove_tree(self._trash)

    async def _forget_files(self, before: float) -> None:
        db, places = self._parts.db, self._places
        of_ended = f"SELECT id, group_id FROM agents WHERE group_id IN ({LONG_ENDED})"
        for agent, group in await db.all(of_ended, {"before": before}):
            if not (places.agents / agent).exists():
                continue
            async with db.write() as tx:  # So that no run of it begins meanwhile.
                if await tx.one(
                    f"{LONG_ENDED} AND group_id = :group", {"before": before, "group": group}
                ):
                    await roster.save_session(tx, agent, None)
                    await tx.run("DELETE FROM transcripts WHERE agent = ?", (agent,))
                    self._throw_away(places.agents / agent)
                    self._throw_away(places.outputs / group)
        for folder in list((places.state / jobs.KIND).glob("*")):
            is_old = folder.stat().st_mtime < before
            if is_old and not await db.one("SELECT 1 FROM jobs WHERE id = ?", (folder.name,)):
                self._throw_away(folder)
        # Each launch touches the cache of its CLI's version.
        in_use_since = min([before, *(r.started_at for r in (await roster.live_runs(db)).values())])
        for cache in list((places.state / "caches").glob("*")):
            if cache.stat().st_mtime < min(before, in_use_since - 3600):
                self._throw_away(cache)

    def _throw_away(self, path: Path) -> None:
        """At once for whoever looks. The slow part comes later."""
        if path.is_symlink() or path.exists():
            if not path.is_symlink() and path.is_dir():
                path.chmod(0o700)  # A folder must be writable to be moved.
            self._trash.mkdir(mode=0o700, exist_ok=True)
            path.rename(self._trash / secrets.token_hex(8))
