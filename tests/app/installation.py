"""The real `crewline` executable, with a user's folder and a home of its own."""

import json
import os
import shutil
import signal
import subprocess
import time
from contextlib import contextmanager, suppress

import httpx

from crewline.app.cli.detach import START_SECONDS
from crewline.app.home import Home
from crewline.app.lock import running, supervisor_of
from tests.support import forking
from tests.support.forking import EXECUTABLE

API_KEY = "sk-ant-api03-" + "k" * 95


class Installation:
    def __init__(self, folder):
        self.folder = folder
        self.home = Home(folder / "user/.crewline")
        self.env = {
            "PATH": os.environ["PATH"],
            "HOME": str(folder / "user"),
            "LANG": "C.UTF-8",
            "CREWLINE__SERVER__PORT": "0",
        }
        self.prefix = []
        self._processes = []
        self._services = []

    def configure(self, **sections):
        self.home.create().config_file.write_text(json.dumps(sections, indent=1))

    def connect(self, github, **sections):
        """Configure the stand-in's App, as someone would by hand."""
        settings = {
            "url": github.url,
            "app_id": github.app.id,
            "control_repository": github.control.full_name,
            "operators": {"users": [github.operator.id]},
        }
        self.configure(github=settings | sections.pop("settings", {}), **sections)
        github.write_keys(self.home.keys)

    def run(self, *arguments, status=0, stdin="", **variables):
        """Returns all that it printed."""
        done = forking.run(
            [*self.prefix, EXECUTABLE, *arguments],
            stdin=stdin,
            merged=True,
            afresh="--detach" in arguments,  # Only real pipes show that it lets go of them.
            cwd=self.folder,
            env=self.env | variables,
            timeout=60,
        )
        assert done.returncode == status, done.stdout
        assert "Traceback" not in done.stdout
        return done.stdout

    def serve(self):
        """Start the service in the background: quicker than `--detach`, as it has no supervisor."""
        with self.home.create().log_file.open("a") as log:
            before = log.tell()
            command = [*self.prefix, EXECUTABLE, "start", "--quiet"]
            process = forking.start(command, env=self.env, cwd="/", output=log)
        self._services.append(process)
        deadline = time.monotonic() + START_SECONDS
        while b"Crewline is running" not in (said := self.home.log_file.read_bytes()[before:]):
            assert process.poll() is None and time.monotonic() < deadline, said.decode()
            time.sleep(0.02)

    @contextmanager
    def detached(self, *, supervised=False):
        """The service in the background, which must log no traceback."""
        try:
            if supervised:
                self.run("start", "--detach")
            else:
                self.serve()
            yield self
        finally:
            self.close()
        assert "Traceback" not in self.home.log_file.read_text()

    def start_in_foreground(self):
        process = subprocess.Popen(
            [*self.prefix, EXECUTABLE, "start"],
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            env=self.env,
        )
        self._processes.append(process)
        said = ""
        while "Crewline is running" not in said:
            line = process.stdout.readline()
            assert line, said
            said += line
        return process

    def client(self):
        """With the token."""
        headers = {"Authorization": f"Bearer {self.home.token()}"}
        url = running(self.home).url  # Plain HTTP, so it need not read the authorities.
        return httpx.Client(
            base_url=url, headers=headers, trust_env=False, verify=False, timeout=60
        )

    def close(self):
        if supervisor := supervisor_of(self.home):
            with suppress(ProcessLookupError):
                os.kill(supervisor, signal.SIGKILL)
        if service := running(self.home):
            with suppress(ProcessLookupError):
                os.kill(service.pid, signal.SIGKILL)
        for process in self._services:
            process.kill()
            process.wait()
        for process in self._processes:
            process.kill()
            process.communicate()
        if self.home.runtime.exists():
            tmux = ["tmux", "-S", self.home.places.tmux_socket, "kill-server"]
            subprocess.run(tmux, capture_output=True)
            shutil.rmtree(self.home.runtime, ignore_errors=True)
