"""The real `crewline start` as a child process, with a home that points at the GitHub stand-in.

The demo, the end-to-end tests and the benchmarks all run the product through this.
"""

import asyncio
import json
import os
import shutil
import sqlite3
import subprocess
import time
from contextlib import closing, suppress
from http.client import HTTPConnection, HTTPException

import psutil
import yaml

from crewline.app.home import Home
from tests.support import forking
from tests.support.forking import EXECUTABLE
from tests.support.plugins import install
from tests.support.ports import reserved_port

DUMMY_API_KEY = "sk-ant-api03-" + "standin" * 5
START_SECONDS = 60
STOP_SECONDS = 5


class StartFailed(Exception):
    pass


class Deployment:
    """Change `config` and `env`, then `await start()`. `close()` leaves no process behind."""

    def __init__(self, folder, github, *, transport="webhook", executable=EXECUTABLE):
        self.folder = folder
        self.github = github
        self.executable = executable
        self.home = Home(folder / "home").create()
        self.port = reserved_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.env = {"PATH": os.environ["PATH"], "LANG": "C.UTF-8", "HOME": str(folder / "user")}
        self.config = {
            "server": {"port": self.port},
            "github": {
                "url": github.url,
                "app_id": github.app.id,
                "control_repository": github.control.full_name,
                "operators": {"users": [github.operator.id]},
            },
        }
        self.afresh = False
        """Set it to run the executable itself where a fork would do (see `forking.py`)."""
        self.process = None
        self._orphans = []
        github.write_keys(self.home.keys)
        if transport == "webhook":
            github.webhooks.send_to(f"{self.url}/webhook")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def use_agent(self, program, **env):
        """Make `program` the `claude-code` integration, logged in with a key that opens nothing."""
        settings = {"command": [str(program)], "env": {"ANTHROPIC_API_KEY": DUMMY_API_KEY, **env}}
        self.config["integrations"] = {"claude-code": settings}

    def install_plugin(self, name, target, source, **settings):
        """For this service alone. `target` is its entry point's `module:Class`."""
        self.env["PYTHONPATH"] = str(install(self.folder / "site", name, target, source))
        self.config.setdefault("plugins", {})[name] = settings

    async def start(self):
        self.home.config_file.write_text(yaml.safe_dump(self.config, sort_keys=False))
        await self.restart()

    async def restart(self):
        """Start on `config.yaml` as it is on disk, and return once every part is open."""
        self.kill()
        with self.home.log_file.open("a") as log:
            self.process = forking.start(
                [self.executable, "start", "--quiet"],
                output=log,
                afresh=self.afresh,
                cwd=self.folder,
                env=self.environment,
            )
        deadline = time.monotonic() + START_SECONDS
        while not await asyncio.to_thread(self._is_healthy):
            if not self.alive or time.monotonic() > deadline:
                raise StartFailed(f"The service did not start. Its log ends:\n{self.log_tail()}")
            await asyncio.sleep(0.02)

    def kill(self):
        """`kill -9` the service and nothing else: its children live on, as they would."""
        if self.alive:
            self._orphans += _family(self.process.pid)
            self.process.kill()
            self.process.wait()

    def close(self):
        processes = [*self._orphans, *(_family(self.process.pid) if self.alive else [])]
        if self.alive:
            self.process.terminate()
            with suppress(subprocess.TimeoutExpired):
                self.process.wait(STOP_SECONDS)
            self.kill()
        end_agents(self.home)
        _end(processes)

    @property
    def alive(self):
        return self.process is not None and self.process.poll() is None

    @property
    def environment(self):
        return self.env | {"CREWLINE_HOME": str(self.home.root)}

    @property
    def log(self):
        return self.home.log_file.read_text(errors="replace")

    def log_tail(self, lines=15):
        return "\n".join(self.log.splitlines()[-lines:])

    def run(self, *arguments, stdin=""):
        """Another `crewline` command for this home. Returns what it printed."""
        done = forking.run(
            [self.executable, *arguments],
            stdin=stdin,
            afresh=self.afresh,
            cwd=self.folder,
            env=self.environment,
            timeout=START_SECONDS,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def request(self, method, path, body=None, headers=None):
        """The status and the JSON of the service's answer."""
        with closing(HTTPConnection("127.0.0.1", self.port, timeout=STOP_SECONDS)) as connection:
            connection.request(method, path, body, headers or {})
            response = connection.getresponse()
            return response.status, json.load(response)

    def groups(self):
        token = {"Authorization": f"Bearer {self.home.token()}"}
        status, groups = self.request("GET", "/api/groups", headers=token)
        assert status == 200, groups
        return groups

    def query(self, sql, *parameters):
        with closing(sqlite3.connect(f"{self.home.database.as_uri()}?mode=ro", uri=True)) as db:
            return db.execute(sql, parameters).fetchall()

    def tmux(self, *arguments):
        return _tmux(self.home, *arguments)

    def processes(self):
        """The service, the tmux server, and all that runs beneath them."""
        return [*(_family(self.process.pid) if self.alive else []), *_agents(self.home)]

    def _is_healthy(self):
        with suppress(OSError, HTTPException):
            return self.request("GET", "/health") == (200, {"status": "ok"})
        return False


def end_agents(home):
    """End a home's tmux server, and wait until all that ran in it has gone."""
    processes = _agents(home)
    _tmux(home, "kill-server")
    _end(processes)
    shutil.rmtree(home.runtime, ignore_errors=True)


def is_running(process):
    """A zombie does not count: in a container, nothing may ever collect it."""
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def _agents(home):
    server = _tmux(home, "display", "-p", "#{pid}").strip()
    return _family(int(server)) if server else []


def _tmux(home, *arguments):
    """What it prints, which is nothing if there is no server."""
    command = ["tmux", "-u", "-S", home.places.tmux_socket, *arguments]
    return subprocess.run(command, capture_output=True, text=True, timeout=20).stdout


def _family(pid):
    with suppress(psutil.NoSuchProcess):
        head = psutil.Process(pid)
        return [head, *head.children(recursive=True)]
    return []


def _end(processes):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.kill()
    deadline = time.monotonic() + STOP_SECONDS
    while any(map(is_running, processes)) and time.monotonic() < deadline:
        time.sleep(0.01)
