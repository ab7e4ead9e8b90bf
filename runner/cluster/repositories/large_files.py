"""Git LFS files between two mirrors. They go one at a time, so the broker holds only one."""

import re
from pathlib import Path

from crewline.runner.cluster.link import Link
from crewline.runner.cluster.repositories.messages import SendLargeFile
from crewline.runner.errors import UserError
from crewline.runner.shipping.large_files import MAX_LARGE_FILE_MIB, place


async def send(link: Link, mirror: Path, id: str) -> str | None:
    if not re.fullmatch(r"[0-9a-f]{64}", id):
        raise UserError(f"{id[:80]!r} is not the id of a Git LFS file.")
    file = mirror / place(id)
    return await link.put_file(file) if file.is_file() else None


async def take(link: Link, repository: str, id: str, into: Path) -> bool:
    """False if the other side has none."""
    if sent := await link.call(SendLargeFile(repository, id)):
        await link.take_file(sent, into, MAX_LARGE_FILE_MIB << 20)
    return sent is not None
