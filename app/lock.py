"""One service per home, and how other processes find it.

Two locks, which the kernel drops however the service ends. `service.lock` keeps a second service
out. The one on the pid file is taken last, and vouches that the pid and URL are current.
"""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager
from os import getpid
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
    replace_file(home.pid_file, f"{getpid()}\n")
    with home.pid_file.open("r+") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        try:
            yield
        finally:
            home.pid_file.unlink(missing_ok=True)
            home.url_file.unlink(missing_ok=True)


def running(home: Home) -> Running | None:
    try:
        with home.pid_file.open() as file:
            if _try_lock(file, fcntl.LOCK_SH):
                return None
            return Running(int(file.read()), home.url_file.read_text().strip())
    except FileNotFoundError:
        return None


def _try_lock(file: IO[Any], kind: int) -> bool:
    try:
        fcntl.flock(file, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
