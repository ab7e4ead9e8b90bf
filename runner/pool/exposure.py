"""Keeps what an agent could read in a trusted workspace away from an outsider's code.

That code runs with the agent's home in reach, and the home holds the session's transcript.
"""

import time

from crewline.runner.pool import roster
from crewline.runner.pool.folders import Folders
from crewline.runner.pool.parts import Parts
from crewline.runner.workspaces.record import Record


async def take_stock(parts: Parts, group: str, workspace: Record) -> None:
    """After it has been prepared, for the agents that were launched before."""
    if not (workspace.privileged or workspace.untrusted):
        return
    for row in await roster.addresses(parts.db, group):
        folders = parts.launcher.folders(row["id"])
        if workspace.privileged:
            note(folders)
        elif folders.exposed.exists():
            async with parts.db.write() as tx:
                await roster.retire_run(tx, row["id"])


def note(folders: Folders) -> None:
    """Its workspace has copied files or the shared cache."""
    folders.root.mkdir(mode=0o700, parents=True, exist_ok=True)
    folders.exposed.touch()


def set_aside(folders: Folders) -> None:
    """All that it has written or been handed goes where no sandbox sees it. Safe to repeat."""
    kept = folders.root / f"kept-{time.time_ns()}"
    kept.mkdir(mode=0o700)
    for folder in (folders.home, folders.job_home, folders.inbox):
        if folder.exists():
            folder.rename(kept / folder.name)
    folders.exposed.unlink()
