"""The demo's folder: one demo at a time, and nothing removed that a demo did not make."""

import os
import shutil
import signal
import tempfile
import time
from contextlib import ExitStack, contextmanager, suppress
from fcntl import LOCK_EX, LOCK_NB, flock
from pathlib import Path

from crewline.app.home import Home
from crewline.app.lock import running
from crewline.runner.cluster.broker_process import stop_broker
from crewline.runner.errors import UserError
from tests.support.deployment import end_agents
from tests.support.fleet import RUNNERS

SUMMARY = "demo.json"
_MARK = ".crewline-demo"
_PARTS = ("home", "github", "agent", RUNNERS)


@contextmanager
def demo_folder(chosen):
    with ExitStack() as stack:
        folder = chosen or stack.enter_context(_temporary())
        try:
            _check_unused(folder)
            folder.mkdir(parents=True, exist_ok=True)
            flock(stack.enter_context((folder / _MARK).open("a")), LOCK_EX | LOCK_NB)
            _clear(folder)
        except BlockingIOError:
            raise UserError(f"Another demo is running in {folder}.") from None
        except OSError as error:
            raise UserError(f"DEMO_DIR cannot be used: {error}") from None
        stack.callback((folder / SUMMARY).unlink, missing_ok=True)
        yield folder


@contextmanager
def _temporary():
    with tempfile.TemporaryDirectory(prefix="crewline-demo-", ignore_cleanup_errors=True) as name:
        yield Path(name).resolve()


def _check_unused(folder):
    taken = [name for name in _PARTS if os.path.lexists(folder / name)]
    if taken and not (folder / _MARK).exists():
        raise UserError(
            f"{folder / taken[0]} is in the way, and no demo made it. Choose another DEMO_DIR."
        )


def _clear(folder):
    (folder / SUMMARY).unlink(missing_ok=True)
    # A demo that ended by `kill -9` has left its services and their agents running.
    for home in map(Home, [folder / "home", *folder.glob(f"{RUNNERS}/*/home")]):
        while service := running(home):
            with suppress(ProcessLookupError):
                os.kill(service.pid, signal.SIGKILL)
            time.sleep(0.01)
        end_agents(home)
        stop_broker(home.broker_folder)
    for name in _PARTS:
        with suppress(FileNotFoundError):
            shutil.rmtree(folder / name)
