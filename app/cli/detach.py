"""Starting the service in the background, and telling whether that worked."""

import os
import subprocess
import sys
import time
from contextlib import suppress

from crewline.app.cli.client import ask
from crewline.app.home import Home
from crewline.app.lock import running
from crewline.runner.errors import UserError

START_SECONDS = 60


def start_detached(home: Home) -> str:
    """Returns the service's URL once it answers."""
    log_file = home.log_file
    log_file.touch(mode=0o600)
    with log_file.open("ab") as log, log_file.open(errors="replace") as news:
        news.seek(0, os.SEEK_END)
        # -P: a folder named `crewline` in the working directory must not be imported.
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", "crewline.app", "start", "--quiet"],
            env=os.environ | {"CREWLINE_HOME": str(home.root)},
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
        deadline = time.monotonic() + START_SECONDS
        while process.poll() is None:
            if url := _url_once_ready(home, process.pid):
                return url
            if time.monotonic() > deadline:
                process.terminate()
                raise UserError(f"Crewline was not ready after {START_SECONDS} s. See {log_file}.")
            time.sleep(0.02)
        raise UserError(news.read().strip() or f"Crewline ended with status {process.returncode}.")


def _url_once_ready(home: Home, pid: int) -> str | None:
    service = running(home)
    with suppress(UserError):
        if service and service.pid == pid and ask(home, "GET", "/health")["status"] == "ok":
            return service.url
    return None
