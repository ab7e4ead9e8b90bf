"""One service per home, and how other processes find it.

Two locks, which the kernel drops however the service ends. `service.lock` keeps a second service
out. The one on the pid file is taken last, and vouches that the pid and URL are current. The
supervisor has such a pair too.
"""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager
from os import getpid
from pathlib import Path
from typing import IO, Any, NamedTuple

from crewline.app.home import Home
from crewline.runner.errors import UserError
from crewline.runner.files import replace_file


class Running(NamedTuple):
    pid: int
    url: str


class AlreadyRunning(UserError):
    def __init__(self, home: Home) -> None:
        service = running(home)
        where = f" at {service.url} (pid {service.pid})" if service else ""
        super().__init__(
            f"Crewline is already running for {home.root}{where}.\n"
            "`crewline link` prints a new sign-in link, and `crewline stop` stops it."
        )


@contextmanager
def sole_service(home: Home) -> Iterator[None]:
    with (home.state / "service.lock").open("a") as file:
        if not _try_lock(file, fcntl.LOCK_EX):
            raise AlreadyRunning(home)
        yield


@contextmanager
def announced(home: Home, url: str) -> Iterator[None]:
    """Make `running` find this process. Only inside `sole_service`."""
    replace_file(home.url_file, url + "\n")
    try:
        with _holding(home.pid_file):
            yield
    finally:
        home.url_file.unlink(missing_ok=True)


@contextmanager
def supervising(home: Home) -> Iterator[None]:
    with (home.state / "supervisor.lock").open("a") as file:
        if not _try_lock(file, fcntl.LOCK_EX):
            raise AlreadyRunning(home)
        with _holding(home.supervisor_file):
            yield


def running(home: Home) -> Running | None:
    try:
        pid = _holder(home.pid_file)
        return Running(pid, home.url_file.read_text().strip()) if pid else None
    except FileNotFoundError:
        return None


def supervisor_of(home: Home) -> int | None:
    return _holder(home.supervisor_file)


@contextmanager
def _holding(pid_file: Path) -> Iterator[None]:
    replace_file(pid_file, f"{getpid()}\n")
    with pid_file.open("r+") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        try:
            yield
        finally:
            pid_file.unlink(missing_ok=True)


def _holder(pid_file: Path) -> int | None:
    try:
        with pid_file.open() as file:
            return None if _try_lock(file, fcntl.LOCK_SH) else int(file.read())
    except FileNotFoundError:
        return None


def _try_lock(file: IO[Any], kind: int) -> bool:
    try:
        fcntl.flock(file, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
