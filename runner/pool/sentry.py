"""Restarts an agent whose read-only mounts in the user's checkout have lapsed.

Linux drops a mount in the sandbox when its file is replaced or removed from outside, and git
replaces `.git/config` whenever the user changes a setting, as with `git push -u`.
"""

import asyncio
import logging
import math
import stat
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, NoReturn

from crewline.runner.errors import UserError
from crewline.runner.pool import roster
from crewline.runner.pool.drivers import Drivers
from crewline.runner.pool.parts import Parts

log = logging.getLogger(__name__)

LOOK_SECONDS = 0.5


class _Look(NamedTuple):
    inode: int
    replaced_at: float


async def keep_guard(parts: Parts, drivers: Drivers) -> NoReturn:
    worksites = parts.launcher.worksites
    for agent in await roster.live_runs(parts.db):
        member = await roster.member(parts.db, agent)
        with suppress(UserError):
            assignment = member.assignment(parts.settings)
            if assignment.folder is not None:
                await worksites.site(member, assignment, None)
    await worksites.guarding.wait()
    before: dict[Path, _Look] = {}
    while True:
        now = _look(set().union(*set(worksites.frozen.values())), before)
        if now != before:
            async with parts.db.write() as tx:
                for agent, run in (await roster.live_runs(tx)).items():
                    looks = (now[path] for path in worksites.frozen.get(agent, ()) if path in now)
                    if any(look.replaced_at > run.started_at for look in looks):
                        log.info("Restarting %s, as its checkout's git settings changed.", agent)
                        await roster.retire_run(tx, agent)
                        drivers.reconsider_on_commit(tx, agent)
        before = now
        await asyncio.sleep(LOOK_SECONDS)


class Lapse:
    """The same watch, for one sandbox that is not an agent's."""

    def __init__(self, paths: tuple[Path, ...], started_at: float) -> None:
        self.paths = paths
        self._started_at = started_at
        self._looks: dict[Path, _Look] = {}

    def happened(self) -> bool:
        self._looks = _look(self.paths, self._looks)
        return any(look.replaced_at > self._started_at for look in self._looks.values())


def _look(paths: Iterable[Path], before: dict[Path, _Look]) -> dict[Path, _Look]:
    looks = {}
    for path in paths:
        try:
            found = path.lstat()
        except OSError:
            looks[path] = _Look(0, math.inf)
            continue
        last = before.get(path, _Look(found.st_ino, 0))
        # A folder's own time also moves with what is put in it.
        same_folder = stat.S_ISDIR(found.st_mode) and last.inode == found.st_ino
        looks[path] = last if same_folder else _Look(found.st_ino, found.st_ctime)
    return looks
