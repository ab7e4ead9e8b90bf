"""Starting `crewline`. Under pytest, of which this is a plugin, that is a fork of `fork_server.py`.

Anywhere else, and whenever a fork would differ, the executable itself is run.
"""

import json
import os
import selectors
import signal
import socket
import subprocess
import sys
import tempfile
import threading
from contextlib import ExitStack, suppress
from pathlib import Path
from subprocess import DEVNULL, PIPE, STDOUT

EXECUTABLE = Path(sys.executable).with_name("crewline")
_LANG = "C.UTF-8"

_server = None


def pytest_addoption(parser):
    parser.addoption("--no-fork", action="store_true", help="start every `crewline` afresh")


def pytest_configure(config):
    global _server
    # An offline test has a process to itself, and so nobody to share a server with.
    if not config.getoption("--no-fork") and not config.getoption("--in-namespace", False):
        _server = _Server()
        config.add_cleanup(_server.close)


def start(argv, *, env, cwd, output, stdin=None, errors=None, afresh=False):
    """Like `subprocess.Popen`, with open files. `errors` go with `output` unless given."""
    with Path(os.devnull).open() as nothing:
        stdin, errors = stdin or nothing, errors or output
        if afresh or not _can_fork(argv, env):
            return subprocess.Popen(
                argv, env=env, cwd=cwd, stdin=stdin, stdout=output, stderr=errors
            )
        return _server.fork(argv, env, cwd, (stdin, output, errors))


def run(argv, *, env, cwd, stdin, timeout, merged=False, afresh=False):
    """Like `subprocess.run`, with text in and out. `merged` adds the errors to the output."""
    if afresh or not _can_fork(argv, env):
        pipes = {"stdout": PIPE, "stderr": STDOUT if merged else PIPE}
        return subprocess.run(
            argv, env=env, cwd=cwd, input=stdin, timeout=timeout, text=True, **pipes
        )
    with ExitStack() as opened:
        given, output, errors = (
            opened.enter_context(tempfile.TemporaryFile("w+")) for _ in range(3)
        )
        given.write(stdin)
        given.seek(0)
        fork = _server.fork(argv, env, cwd, (given, output, output if merged else errors))
        opened.callback(fork.kill)
        status = fork.wait(timeout)
        output.seek(0)
        errors.seek(0)
        return subprocess.CompletedProcess(argv, status, output.read(), errors.read())


def _can_fork(argv, env):
    """Python reads its own variables and the locale only as it starts."""
    has_its_own = any(name.startswith(("PYTHON", "LC_")) for name in env)
    return _server and argv[0] == EXECUTABLE and env.get("LANG") == _LANG and not has_its_own


class _Server:
    def __init__(self):
        self._process = None
        self._starting = threading.Lock()

    def fork(self, argv, env, cwd, files):
        with self._starting:
            if not self._process or self._process.poll() is not None:
                self._start()
        request = json.dumps([argv, env, cwd], default=os.fsdecode).encode()
        ours, theirs = _pair()
        with theirs:
            socket.send_fds(self._requests, [request], [each.fileno() for each in (theirs, *files)])
        return Fork(argv, ours)

    def close(self):
        if self._process:
            self._requests.close()
            self._process.wait()

    def _start(self):
        self.close()
        self._requests, theirs = _pair()
        program = Path(__file__).with_name("fork_server.py")
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", program, str(theirs.fileno())],
                env={"PATH": os.environ["PATH"], "LANG": _LANG},
                stdin=DEVNULL,
                stdout=DEVNULL,
                pass_fds=[theirs.fileno()],
            )


class Fork:
    """As much of `subprocess.Popen` as tests use."""

    def __init__(self, argv, line):
        self.args, self._line = argv, line
        self.pid, self.returncode = self._read(), None

    def poll(self):
        with suppress(subprocess.TimeoutExpired):
            return self.wait(0)

    def wait(self, timeout=None):
        if self.returncode is None:
            with selectors.PollSelector() as selector:
                selector.register(self._line, selectors.EVENT_READ)
                if not selector.select(timeout):
                    raise subprocess.TimeoutExpired(self.args, timeout)
            with self._line:
                self.returncode = self._read()
        return self.returncode

    def send_signal(self, number):
        if self.poll() is None:
            with suppress(ProcessLookupError):
                os.kill(self.pid, number)

    def terminate(self):
        self.send_signal(signal.SIGTERM)

    def kill(self):
        self.send_signal(signal.SIGKILL)

    def _read(self):
        number = self._line.recv(16)
        assert number, "The fork server has ended."
        return int(number)


def _pair():
    return socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)
