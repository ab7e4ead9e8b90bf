"""Runs one command in its pane: caps its log, holds it to its time, and notes how it ended.

A program of its own, with no import from Crewline, so all that goes on while the service is down.
Usage: keeper.py FOLDER SECONDS PROGRAM... With 0 seconds there is no limit.
Ctrl-C asks the command to end, and kills it after a while. Ctrl-\\ kills it at once.
While the folder holds the file `paused`, the command and its clock stand still.
"""

import errno
import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

LOG, OLDER_LOG, OUTCOME, BELL = "log", "log.1", "outcome", "bell"
PAUSED = "paused"
LOOK_AT_PAUSE = signal.SIGURG
"""It does nothing to a keeper that has no handler yet."""
TIMED_OUT = "timed_out"
LOG_FILE_BYTES = 4 * 1024 * 1024
GRACE_SECONDS = 5


def copy_output(pipe: int, folder: Path) -> None:
    log = folder / LOG
    while chunk := os.read(pipe, 65536):
        # A full disk costs some output, and does not block the command.
        with suppress(OSError):
            if log.exists() and log.stat().st_size + len(chunk) > LOG_FILE_BYTES:
                log.replace(folder / OLDER_LOG)
            with log.open("ab") as file:
                file.write(chunk)


def note_outcome(folder: Path, outcome: str) -> None:
    """On a full disk, as soon as there is room."""
    draft = folder / f"{OUTCOME}.draft"
    while True:
        try:
            draft.write_text(outcome)
            draft.replace(folder / OUTCOME)
        except OSError as error:
            if error.errno not in (errno.ENOSPC, errno.EDQUOT):
                raise
            time.sleep(1)
        else:
            return


def keep(folder: Path, seconds: int, argv: list[str]) -> None:
    endings = {signal.SIGINT, signal.SIGALRM, signal.SIGHUP, signal.SIGTERM, signal.SIGQUIT}
    heard: list[int] = []
    child = None
    time_left: int | None = seconds

    def tell(number: int) -> None:
        if child:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(child.pid, number)

    def end(number: int, _frame: object) -> None:
        # Ctrl-C is the one signal that bubblewrap leaves to the program.
        gentle = not heard and number in (signal.SIGINT, signal.SIGALRM)
        tell(signal.SIGINT if gentle else signal.SIGKILL)
        tell(signal.SIGCONT)
        heard.append(number)
        signal.alarm(GRACE_SECONDS)

    def follow_pause(*_: object) -> None:
        nonlocal time_left
        if heard:
            return
        if (folder / PAUSED).exists():
            time_left = signal.alarm(0) or time_left or 0
            tell(signal.SIGSTOP)
        elif time_left is not None:
            signal.alarm(time_left)
            time_left = None
            tell(signal.SIGCONT)

    for number in endings:
        signal.signal(number, end)
    output, into = os.pipe()
    child = subprocess.Popen(
        argv, stdin=subprocess.DEVNULL, stdout=into, stderr=into, start_new_session=True
    )
    os.close(into)
    if heard:
        tell(signal.SIGKILL)
    signal.signal(LOOK_AT_PAUSE, follow_pause)
    follow_pause()
    # Only the main thread runs handlers, so no other may take the signals.
    signal.pthread_sigmask(signal.SIG_BLOCK, {*endings, LOOK_AT_PAUSE})
    copying = threading.Thread(target=copy_output, args=(output, folder), daemon=True)
    copying.start()
    signal.pthread_sigmask(signal.SIG_UNBLOCK, {*endings, LOOK_AT_PAUSE})
    status = child.wait()
    signal.pthread_sigmask(signal.SIG_BLOCK, endings)
    tell(signal.SIGKILL)
    copying.join(GRACE_SECONDS)
    if not heard or heard[0] == signal.SIGALRM:
        signal.alarm(0)
        signal.signal(signal.SIGHUP, signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, {signal.SIGHUP})
        note_outcome(folder, TIMED_OUT if heard else str(status if status >= 0 else 128 - status))
        # tmux can be late to notice an exit. With the service down, nobody listens.
        with suppress(OSError):
            os.write(os.open(folder / BELL, os.O_WRONLY | os.O_NONBLOCK), b".")


if __name__ == "__main__":
    keep(Path(sys.argv[1]), int(sys.argv[2]), sys.argv[3:])
