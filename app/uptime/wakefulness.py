"""Keeping the machine from going to sleep by itself."""

import logging
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path

log = logging.getLogger(__name__)


def inhibitors() -> list[list[str]]:
    """The commands to try, best first. Each holds until its input ends, as it does if we die."""
    if shutil.which("caffeinate"):
        return [["caffeinate", "-i", "cat"]]
    if Path("/run/systemd/system").is_dir() and shutil.which("systemd-inhibit"):
        # Outside a desktop session, polkit may allow only the second.
        return [
            ["systemd-inhibit", f"--what={what}", "--who=Crewline", "--why=Agents work", "cat"]
            for what in ("idle:sleep", "idle")
        ]
    return []


class Wakefulness:
    def __init__(self) -> None:
        self.problem: str | None = None
        self._untried: list[Sequence[str]] | None = None
        self._holder: subprocess.Popen[bytes] | None = None

    def hold(self) -> None:
        """Call it at each look: an inhibitor that was refused gives way to the next."""
        if self._holder and self._holder.poll() is None:
            return
        if self._untried is None:
            self._untried, self.problem = list(inhibitors()), None
        if self._holder and not self._untried:
            self._fail(f"its inhibitor exited with status {self._holder.returncode}")
        self._let_go()
        if self._untried:
            quiet = subprocess.DEVNULL
            try:
                self._holder = subprocess.Popen(
                    self._untried.pop(0),
                    stdin=subprocess.PIPE,
                    stdout=quiet,
                    stderr=quiet,
                    start_new_session=True,
                )
            except OSError as error:
                self._fail(str(error))

    def release(self) -> None:
        self._untried = None
        self._let_go()

    def _let_go(self) -> None:
        holder, self._holder = self._holder, None
        if holder and holder.stdin:
            holder.stdin.close()
            holder.kill()
            holder.wait()

    def _fail(self, cause: str) -> None:
        self.problem = f"The machine cannot be kept awake: {cause}."
        log.warning("%s", self.problem)
