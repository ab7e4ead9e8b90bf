"""Starting the service in the background, and telling whether that worked."""

import os
import subprocess
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import TextIO

from crewline.app.cli.client import ask
from crewline.app.home import Home
from crewline.app.lock import running, supervisor_of
from crewline.app.observe.records import in_words, parse
from crewline.app.uptime import incidents, supervisor
from crewline.app.uptime.managers import manager_for
from crewline.runner.errors import UserError

START_SECONDS = 60


def start_detached(home: Home, environment: Mapping[str, str] = os.environ) -> str:
    """Returns the service's URL once it answers."""
    if (manager := manager_for(home)).file.exists():
        return wait_for_manager(home, manager.start)
    with _log_from_here(home) as news, home.log_file.open("ab") as log:
        process = subprocess.Popen(
            supervisor.command(),
            env={**environment, "CREWLINE_HOME": str(home.root)},
            cwd="/",  # The folder that we are in may be gone by the time of a restart.
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
        for _ in _looks(home, process.terminate):
            if process.poll() is not None:
                break
            if supervisor_of(home) == process.pid and (url := _url_once_ready(home)):
                return url
        said = "\n".join(in_words(parse(line)) for line in news)
        raise UserError(said.strip() or f"Crewline ended with status {process.returncode}.")


def wait_for_manager(home: Home, start: Callable[[], None]) -> str:
    """The same, where `start` has systemd or launchd do it."""
    before = incidents.read(home)
    home.log_file.touch(mode=0o600)  # Or launchd would make it, for all to read.
    start()
    for _ in _looks(home, lambda: None):
        if url := _url_once_ready(home):
            return url
        if (notes := incidents.read(home)) != before:
            break
    raise UserError(
        f"Crewline could not start. {notes[0].reason}\n"
        "It is tried again until that is mended, or until `crewline stop`."
    )


@contextmanager
def _log_from_here(home: Home) -> Iterator[TextIO]:
    home.log_file.touch(mode=0o600)
    with home.log_file.open(errors="replace") as news:
        news.seek(0, os.SEEK_END)
        yield news


def _looks(home: Home, give_up: Callable[[], None]) -> Iterator[None]:
    deadline = time.monotonic() + START_SECONDS
    while time.monotonic() < deadline:
        yield
        time.sleep(0.02)
    give_up()
    raise UserError(f"Crewline was not ready after {START_SECONDS} s. See {home.log_file}.")


def _url_once_ready(home: Home) -> str | None:
    service = running(home)
    with suppress(UserError):
        if service and ask(home, "GET", "/health")["status"] == "ok":
            return service.url
    return None
