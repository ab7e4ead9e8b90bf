"""The small process that restarts the service when it dies or is wedged.

It loads nothing beyond the standard library, and sleeps between the service's heartbeats. Under
systemd or launchd it is given the argument `managed`.
"""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress
from datetime import UTC, datetime

from crewline.app.home import Home
from crewline.app.lock import supervising
from crewline.app.uptime import alarms, environment, incidents, tether
from crewline.runner.errors import UserError

STABLE_SECONDS = 300
"""A service that ends sooner than this continues a row of failures."""
STOP_SECONDS = 20
LONGEST_PAUSE = 300
_FIRST_PATIENCE = 120.0
_LOOKS = 4
_RECOVERY_BEATS = 12


def command(*, managed: bool = False) -> list[str]:
    # -P: a folder named `crewline` in the working directory must not be imported.
    module = "crewline.app.uptime.supervisor"
    return [sys.executable, "-P", "-m", module, *(["managed"] if managed else [])]


def pause_after(failures: int) -> float:
    """None for the first of a row, then 1 s, doubling."""
    return 0 if failures <= 1 else min(1 << min(failures - 2, 16), LONGEST_PAUSE)


class Supervisor:
    def __init__(self, home: Home, managed: bool) -> None:
        self._home = home
        self._managed = managed
        self._has_been_ready = False
        self._failures = 0

    def run(self) -> int:
        while self._home.exists:
            began = time.monotonic()
            if (reason := self._run_once()) is None:
                return 0
            if not (self._has_been_ready or self._managed):
                return 1  # `crewline start` is still waiting, and shows why.
            lasted = time.monotonic() - began >= STABLE_SECONDS
            self._failures = 1 if lasted else self._failures + 1
            self._report(reason, pause := pause_after(self._failures))
            time.sleep(pause)
        return 0

    def _run_once(self) -> str | None:
        """Returns why the service ended, or None if it was asked to."""
        ours, theirs = socket.socketpair()
        with ours:
            try:
                with theirs:
                    service = self._launch(theirs.fileno())
            except OSError as error:
                self._log(reason := f"It could not be started: {error}")
                return reason
            try:
                return self._attend(service, ours)
            finally:
                _end(service)

    def _launch(self, descriptor: int) -> subprocess.Popen[bytes]:
        tie = f"{descriptor} managed" if self._managed else str(descriptor)
        self._home.log_file.touch(mode=0o600)
        with self._home.log_file.open("ab") as log:
            return subprocess.Popen(
                [sys.executable, "-P", "-m", "crewline.app", "start", "--quiet"],
                env=os.environ | {tether.VARIABLE: tie},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                pass_fds=[descriptor],
            )

    def _attend(self, service: subprocess.Popen[bytes], line: socket.socket) -> str | None:
        patience, silences, beats = _FIRST_PATIENCE, 0, 0
        unread, failure, was_asked = b"", None, False
        # Silences are counted, not timed: however long the machine is frozen, that is one.
        while silences < _LOOKS:
            line.settimeout(patience / _LOOKS)
            try:
                if not (received := line.recv(4096)):
                    with suppress(subprocess.TimeoutExpired):
                        service.wait(STOP_SECONDS)
                    return None if was_asked else failure or _how_it_ended(service.returncode)
            except TimeoutError:
                silences += 1
                continue
            silences = 0
            *messages, unread = (unread + received).split(b"\n")
            for message in messages:
                match message.decode().partition(" "):
                    case "alive", _, seconds:
                        patience, beats = float(seconds), beats + 1
                        if beats == _RECOVERY_BEATS and self._failures > 1:
                            self._alarm("recovered", "Crewline is running again.")
                    case "ready", _, _:
                        self._has_been_ready = True
                    case "stopping", _, _:
                        was_asked = True
                    case "failed", _, cause:
                        failure = cause
                    case "wedged", _, reason:
                        return reason
        service.send_signal(signal.SIGUSR1)  # It writes to the log where each thread stands.
        time.sleep(0.1)
        service.kill()
        return None if was_asked else f"Its event loop stood still for {patience:g} s."

    def _report(self, reason: str, pause: float) -> None:
        when = f"in {pause:g} s" if pause else "now"
        text = f"Crewline went down, and restarts {when}. {reason}"
        self._log(text)
        with suppress(OSError):  # A full disk may be the very cause.
            incidents.record(self._home, reason, in_a_row=self._failures > 1)
        if self._failures.bit_count() == 1:  # The first, second, fourth, eighth and so on.
            self._alarm("down", text)

    def _alarm(self, kind: str, text: str) -> None:
        alarms.sound_aside(self._home, alarms.remembered(self._home), kind, text, self._log)

    def _log(self, text: str) -> None:
        now = datetime.now(UTC).isoformat(timespec="milliseconds")
        record = {"time": now, "level": "error", "logger": "crewline.supervisor", "message": text}
        with suppress(OSError), self._home.log_file.open("a") as log:
            print(json.dumps(record), file=log)


def _end(service: subprocess.Popen[bytes]) -> None:
    service.terminate()
    try:
        service.wait(STOP_SECONDS)
    except subprocess.TimeoutExpired:
        pass
    finally:
        service.kill()
        service.wait()


def _how_it_ended(status: int | None) -> str:
    if status is None:
        return "It did not finish stopping."
    if status == -signal.SIGKILL:
        return "It was killed (SIGKILL), by a person or for lack of memory."
    if status < 0:
        return f"It was ended by signal {-status} ({signal.strsignal(-status)})."
    return f"It exited with status {status}. `crewline logs` may say why."


def main() -> None:
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, signal.default_int_handler)
    signal.signal(signal.SIGHUP, lambda *_: None)  # SIG_IGN would be inherited.
    home = Home.find()
    managed = sys.argv[1:] == ["managed"]
    if managed:
        environment.restore(home)
    try:
        with suppress(KeyboardInterrupt), supervising(home):
            sys.exit(Supervisor(home, managed).run())
    except UserError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
