"""What a CLI unpacks on its first run: filled once, with no agent present, then read-only."""

import asyncio
import hashlib
import os
import shutil
from contextlib import suppress
from pathlib import Path

from crewline.runner.errors import UserError
from crewline.runner.locks import Locks
from crewline.runner.logins import Account
from crewline.runner.sandbox import Confinement, Sandbox

_FILLED = ".filled"


class Caches:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._turns = Locks()

    async def ready(self, account: Account, sandbox: Sandbox) -> Path | None:
        program = account.program()
        if program is None:
            return None
        status = program.stat()
        version = (account.command, str(program.resolve()), status.st_size, status.st_ctime_ns)
        cache = self._root / hashlib.sha256(repr(version).encode()).hexdigest()[:16]
        plan = account.kind.warm_up(account.command, cache)
        if plan is None:
            return None
        async with self._turns[cache]:
            if not (cache / _FILLED).exists():
                await asyncio.to_thread(shutil.rmtree, cache, ignore_errors=True)
                cache.mkdir(mode=0o700, parents=True)
                ran = await sandbox.run(plan.argv, Confinement(cache, env=plan.env), timeout=300)
                if ran.returncode:
                    complaint = ran.stderr.decode(errors="replace").strip()[-500:]
                    raise UserError(f"`{account.command[0]}` failed on its first run. {complaint}")
                (cache / _FILLED).touch()
        with suppress(OSError):
            os.utime(cache)  # One that has long been unused is deleted.
        return cache
