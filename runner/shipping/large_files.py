"""The contents of Git LFS files, on their way from a workspace to the mirror."""

import hashlib
from pathlib import Path

from crewline.runner.sandbox import read_file
from crewline.runner.shipping.paths import shown
from crewline.runner.shipping.values import PushRefused, Refusal

MAX_LARGE_FILE_MIB = 2048
_CHUNK = 8 * 1024 * 1024


def place(id: str) -> str:
    """Below a repository's git folder."""
    return f"lfs/objects/{id[:2]}/{id[2:4]}/{id}"


def take(workspace: Path, id: str, path: str, file: Path) -> bool:
    """Copy one to `file`. False if the workspace has none, in which case the remote must."""
    source = f".git/{place(id)}"
    try:
        read_file(workspace, source, limit=0)
    except OSError:
        return False
    with file.open("wb") as copy:
        while chunk := read_file(workspace, source, offset=copy.tell(), limit=_CHUNK):
            copy.write(chunk)
            if copy.tell() > MAX_LARGE_FILE_MIB << 20:
                why = f"{shown(path)} is larger than {MAX_LARGE_FILE_MIB} MiB. Leave it out."
                raise PushRefused(Refusal.CONTENT, why)
    return True


def is_whole(file: Path) -> bool:
    """It is named by its id."""
    with file.open("rb") as opened:
        return hashlib.file_digest(opened, "sha256").hexdigest() == file.name


def keep(file: Path, mirror: Path) -> None:
    target = mirror / place(file.name)
    target.parent.mkdir(parents=True, exist_ok=True)
    file.replace(target)
