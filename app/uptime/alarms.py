"""Running the user's alarm command, from the service or from its supervisor."""

import os
import signal
import subprocess
from collections.abc import Callable
from contextlib import suppress
from threading import Thread

from crewline.app.home import Home
from crewline.runner.files import replace_file

ALARM_SECONDS = 30


def remember(home: Home, command: str | None) -> None:
    """For the supervisor, which must raise alarms even while `config.yaml` is broken."""
    if not command:
        home.alarm_file.unlink(missing_ok=True)
    elif command != remembered(home):
        replace_file(home.alarm_file, command)


def remembered(home: Home) -> str | None:
    try:
        return home.alarm_file.read_text()
    except OSError:
        return None


def sound(home: Home, command: str, kind: str, text: str) -> str | None:
    """Returns what went wrong, if anything did. The text is never part of a command line."""
    text = text.replace("\0", "")
    told = {"CREWLINE_ALARM": kind, "CREWLINE_ALARM_TEXT": text, "CREWLINE_HOME": str(home.root)}
    try:
        # Its output is dropped, as it may repeat a secret address.
        with subprocess.Popen(
            ["/bin/sh", "-c", command],
            env=os.environ | told,
            cwd=home.root,
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        ) as process:
            try:
                process.communicate(f"{text}\n".encode(errors="replace"), ALARM_SECONDS)
            except subprocess.TimeoutExpired:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
                return f"`uptime.alarm_command` had not ended after {ALARM_SECONDS} s."
    except (OSError, ValueError) as error:
        return f"`uptime.alarm_command` could not be run: {error}"
    if process.returncode:
        return f"`uptime.alarm_command` exited with status {process.returncode}."
    return None


def sound_aside(
    home: Home, command: str | None, kind: str, text: str, complain: Callable[[str], object]
) -> None:
    """As `sound`, without waiting for it."""

    def run(command: str) -> None:
        if problem := sound(home, command, kind, text):
            complain(problem)

    if command:
        Thread(target=run, args=(command,), daemon=True).start()
