"""Adding files to an archive while agents change them. No link is ever followed."""

import io
import os
import stat
import tarfile
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import IO, cast

MAX_DEPTH = 100
MAX_PATH_BYTES = 900
_READ_WHOLE = 8 << 20
_LARGE = 1 << 30
# Without O_NONBLOCK, a file that has just become a named pipe would wait for a writer.
_FLAGS = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK | os.O_NOCTTY


class Packer:
    def __init__(self, tar: tarfile.TarFile, is_left_out: Callable[[str], bool]) -> None:
        self._tar = tar
        self._is_left_out = is_left_out
        self.files = 0
        self.problems: list[str] = []
        """What the archive lacks, though it belongs there."""

    def add(self, path: Path, name: str) -> None:
        """With all that is below it. The folders above `path` must be no agent's."""
        self._add(None, str(path), name)

    def add_bytes(self, name: str, content: bytes) -> None:
        entry = tarfile.TarInfo(name)
        entry.size, entry.mode = len(content), 0o600
        self._tar.addfile(entry, io.BytesIO(content))

    def _add(self, parent: int | None, leaf: str, name: str) -> None:
        if self._is_left_out(name):
            return
        if name.count("/") > MAX_DEPTH or len(os.fsencode(name)) > MAX_PATH_BYTES:
            self.problems.append(f"{name[:200]}…: its path is too long")
            return
        entry = tarfile.TarInfo(name)
        with ExitStack() as opened:
            content: IO[bytes] | None = None
            children: list[str] = []
            try:
                status = os.lstat(leaf, dir_fd=parent)
                if stat.S_ISLNK(status.st_mode):
                    entry.type, entry.linkname = tarfile.SYMTYPE, os.readlink(leaf, dir_fd=parent)
                elif stat.S_ISDIR(status.st_mode) or stat.S_ISREG(status.st_mode):
                    opened.callback(os.close, descriptor := os.open(leaf, _FLAGS, dir_fd=parent))
                    status = os.fstat(descriptor)
                    if stat.S_ISDIR(status.st_mode):
                        entry.type, children = tarfile.DIRTYPE, os.listdir(descriptor)  # noqa: PTH208
                    else:
                        content = self._content(descriptor, status, entry)
                else:
                    return  # A socket or a pipe holds nothing.
            except FileNotFoundError:
                return
            except OSError as error:
                self.problems.append(f"{name}: {error.strerror or error}")
                return
            entry.mode, entry.mtime = status.st_mode & 0o777, int(status.st_mtime)
            self._tar.addfile(entry, content)
            self.files += not entry.isdir()
            # Objects last, so that the archive has all that a repository's refs and index name.
            for child in sorted(children, key=lambda child: (child == "objects", child)):
                self._add(descriptor, child, f"{name}/{child}")

    def _content(
        self, descriptor: int, status: os.stat_result, entry: tarfile.TarInfo
    ) -> IO[bytes]:
        if not stat.S_ISREG(status.st_mode):
            raise OSError("it was replaced while it was read")
        if status.st_size <= _READ_WHOLE:
            whole = os.pread(descriptor, status.st_size, 0)
            entry.size = len(whole)
            return io.BytesIO(whole)
        if status.st_size > max(_LARGE, status.st_blocks * 512 * 100):
            raise OSError("it is over 1 GiB, and almost all holes")
        entry.size = status.st_size
        shrank = f"{entry.name}: it shrank while it was read"
        return cast(IO[bytes], _Padded(descriptor, lambda: self.problems.append(shrank)))


class _Padded:
    """An entry's size is written before its content, so that must not come short."""

    def __init__(self, descriptor: int, on_short: Callable[[], None]) -> None:
        self._descriptor = descriptor
        self._on_short = on_short
        self._is_short = False

    def read(self, size: int) -> bytes:
        piece = os.read(self._descriptor, size)
        if len(piece) < size and not self._is_short:
            self._is_short = True
            self._on_short()
        return piece.ljust(size, b"\0")
