"""What the parts beneath Crewline take by themselves. Each is a median, in seconds."""

import itertools
import os
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path
from statistics import median

from tests.standins.agent.install import install
from tests.standins.agent.keyboard import INPUT_MARK
from tests.standins.github.client import client
from tests.standins.github.git import ENVIRONMENT
from tests.support.pane import Pane
from tests.support.waiting import eventually

from .figures import timed
from .rig import take_arrival


async def tmux_paste(text, times=30):
    """From telling a control client to paste and press Enter, until the agent has both."""
    with tempfile.TemporaryDirectory(prefix="cl-", dir="/tmp") as name:
        folder = Path(name)
        socket, log, file = folder / "tmux", folder / "log", folder / "text"
        file.write_text(text)
        paste = f"load-buffer {file} ; paste-buffer -p -r -d ; send-keys Enter\n".encode()
        attach = ["tmux", "-S", socket, "-C", "attach", "-f", "no-output,ignore-size"]
        env = {"HOME": folder, "STANDIN_LOG": log}
        with (
            closing(Pane(socket, [install(folder)], cwd=folder, env=env)) as pane,
            subprocess.Popen(attach, 0, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL) as tmux,
        ):
            await eventually(lambda: INPUT_MARK in pane.screen())
            samples = []
            for _ in range(times):
                began = time.time()
                tmux.stdin.write(paste)
                await eventually(lambda: log.exists() and log.read_bytes().endswith(b"\n"))
                samples.append(take_arrival(log, text) - began)
                time.sleep(0.05)  # for the agent to draw its answer
    return median(samples)


def synced_commit(folder, text, times=100):
    """One row, in WAL mode with `synchronous = FULL`."""
    with closing(sqlite3.connect(folder / "floor.db", isolation_level=None)) as db:
        db.executescript(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;"
            "CREATE TABLE IF NOT EXISTS texts (body TEXT)"
        )
        return median(timed(lambda: db.execute("INSERT INTO texts VALUES (?)", [text]), times))


def git_clone(source, folder, times=5):
    """`git clone --shared` from a local repository: no transfer, only the checkout."""
    targets = (folder / f"clone-{number}" for number in itertools.count())

    def clone():
        command = ["git", "clone", "--quiet", "--shared", source, next(targets)]
        subprocess.run(command, env=ENVIRONMENT, check=True)

    return median(timed(clone, times))


def github_call(github, times=3):
    with client(github, github.installation_token()) as api:
        return median(timed(lambda: api.get(github.repo.path).raise_for_status(), times))


def program_run(*command, times=20):
    def run():
        subprocess.run(command, env={"PATH": os.environ["PATH"]}, capture_output=True, check=True)

    return median(timed(run, times))


def python_start():
    return program_run(sys.executable, "-c", "pass")
