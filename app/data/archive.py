"""A backup's format: a gzipped tar of a manifest, then files as they lie in a home."""

import gzip
import os
import shutil
import tarfile
import zlib
from dataclasses import dataclass
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from crewline.runner.errors import UserError

MANIFEST = "crewline-backup.json"
FORMAT = 1
_MAX_MANIFEST_BYTES = 1 << 20
_PIECE = 1 << 20


@dataclass(frozen=True)
class Manifest:
    made_at: float
    home: str
    state: str
    format: int = FORMAT

    def dump(self) -> bytes:
        return _MANIFEST.dump_json(self, indent=1)


_MANIFEST = TypeAdapter(Manifest)


def unpack(archive: Path, folder: Path) -> Manifest:
    """Into an empty folder. Returns only if all of it is there, with the right checksum."""
    try:
        with gzip.open(archive) as stream, tarfile.open(fileobj=stream, mode="r:") as tar:
            manifest = _manifest(archive, tar)
            made = {""}
            while entry := tar.next():
                above, _, leaf = entry.name.rpartition("/")
                # Only below folders that this made, so never through a link.
                if above not in made or leaf in ("", ".", "..") or entry.name.startswith("/"):
                    raise tarfile.TarError(f"{entry.name!r} lies outside its folders")
                _extract(tar, entry, folder / entry.name)
                if entry.isdir():
                    made.add(entry.name)
            while stream.read(_PIECE):  # The checksum is at the very end.
                pass
    except (tarfile.TarError, gzip.BadGzipFile, zlib.error, EOFError, FileExistsError) as error:
        raise UserError(f"{archive} is damaged, or is no Crewline backup: {error}.") from None
    return manifest


def _manifest(archive: Path, tar: tarfile.TarFile) -> Manifest:
    first = tar.next()
    is_one = first and first.name == MANIFEST and first.isfile()
    if not (first and is_one and (content := tar.extractfile(first))):
        raise tarfile.TarError("it has no manifest")
    try:
        manifest = _MANIFEST.validate_json(content.read(_MAX_MANIFEST_BYTES))
    except ValidationError:
        raise tarfile.TarError("its manifest cannot be read") from None
    if manifest.format > FORMAT:
        raise UserError(f"A newer Crewline made {archive}. Upgrade Crewline.")
    return manifest


def _extract(tar: tarfile.TarFile, entry: tarfile.TarInfo, path: Path) -> None:
    if entry.isdir():
        path.mkdir(mode=entry.mode & 0o777 | 0o700)
    elif entry.issym():
        path.symlink_to(entry.linkname)
    elif entry.isfile() and (content := tar.extractfile(entry)):
        descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, entry.mode & 0o777)
        with os.fdopen(descriptor, "wb") as file:
            shutil.copyfileobj(content, file, _PIECE)
        os.utime(path, (entry.mtime, entry.mtime))
    else:
        raise tarfile.TarError(f"{entry.name!r} is no file, folder or link")
