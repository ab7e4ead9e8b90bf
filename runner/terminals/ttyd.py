"""One ttyd, on a UNIX socket, for as long as it is wanted."""

import asyncio
import os
import secrets
import shutil
import socket
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from pathlib import Path

from crewline.runner.errors import UserError

START_SECONDS = 10
# The service holds the other end of stdin, so `read` returns however the service ends. The shell
# lets go of stderr, whose end then means that ttyd has exited.
_TETHERED = """\
"$@" </dev/null &
exec 2>/dev/null; trap '' TERM; read -r _; kill 0; wait; rm -f "$0"
"""
_OPTIONS = ("--once", "--writable", "--debug", "1", "--ping-interval", "3600")


def find_ttyd() -> str:
    if program := shutil.which("ttyd"):
        return program
    raise UserError("Terminals need ttyd, which is not installed. Run `crewline doctor --fix`.")


@asynccontextmanager
async def ttyd(folder: Path, command: Sequence[str]) -> AsyncIterator[Path]:
    """The socket, in `folder`, of a ttyd that runs `command` for its one client."""
    # ttyd knows a socket from a network interface by this suffix.
    path = folder / f"ttyd-{secrets.token_hex(6)}.sock"
    process = await asyncio.create_subprocess_exec(
        *("/bin/sh", "-c", _TETHERED, str(path)),
        *(find_ttyd(), "--interface", str(path), *_OPTIONS, *command),
        stdin=asyncio.subprocess.PIPE,
        stdout=asyncio.subprocess.DEVNULL,
        stderr=asyncio.subprocess.PIPE,
        env={"PATH": os.defpath, "LANG": "C.UTF-8"},
        cwd="/",
        start_new_session=True,
    )
    assert process.stdin and process.stderr
    complaints = asyncio.create_task(process.stderr.read())
    try:
        await _until_listening(path, complaints)
        yield path
    finally:
        process.stdin.close()
        await asyncio.shield(asyncio.gather(complaints, process.wait()))


async def _until_listening(path: Path, complaints: asyncio.Task[bytes]) -> None:
    try:
        async with asyncio.timeout(START_SECONDS):
            while not _accepts(path):
                if complaints.done():
                    said = complaints.result().decode(errors="replace").strip()
                    raise UserError(f"ttyd ended at once. It must be 1.7.4 or later. {said[:300]}")
                await asyncio.sleep(0.002)
    except TimeoutError:
        raise UserError(f"ttyd did not start in {START_SECONDS} s.") from None


def _accepts(path: Path) -> bool:
    with socket.socket(socket.AF_UNIX) as probe:
        probe.setblocking(False)
        return probe.connect_ex(str(path)) == 0
