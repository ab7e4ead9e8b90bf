"""The one way for the service to read a file that an agent can write."""

import errno
import os
import stat
from contextlib import ExitStack
from pathlib import Path, PurePosixPath


def read_file(root: Path, relative: str, *, offset: int = 0, limit: int) -> bytes:
    """Up to `limit` bytes of a regular file. A link anywhere below `root` is an `OSError`."""
    path = PurePosixPath(relative)
    if path.is_absolute() or ".." in path.parts or "\0" in relative:
        raise OSError(errno.EINVAL, "Not a path below the folder", relative)
    # Without O_NONBLOCK, opening a named pipe would wait for a writer.
    flags = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK | os.O_NOCTTY
    with ExitStack() as opened:
        descriptor = os.open(root, os.O_RDONLY | os.O_DIRECTORY)
        opened.callback(os.close, descriptor)
        for name in path.parts:
            descriptor = os.open(name, flags, dir_fd=descriptor)
            opened.callback(os.close, descriptor)
        status = os.fstat(descriptor)
        if not stat.S_ISREG(status.st_mode):
            raise OSError(errno.EINVAL, "Not a regular file", relative)
        return os.pread(descriptor, max(0, min(limit, status.st_size - offset)), offset)
