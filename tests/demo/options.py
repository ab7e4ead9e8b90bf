"""The demo's variables, checked before anything starts."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from crewline.runner.errors import UserError
from tests.support.deployment import EXECUTABLE

TRANSPORTS = ("webhook", "poll")


@dataclass(frozen=True)
class Options:
    folder: Path | None
    transport: str
    agent: str | None
    executable: Path


def read_options(env):
    """An empty variable counts as unset, as it does for make."""
    transport = env.get("TRANSPORT") or "webhook"
    if transport not in TRANSPORTS:
        raise UserError(f"TRANSPORT is `{transport}`. Choose from: {', '.join(TRANSPORTS)}.")
    wanted = env.get("CREWLINE") or str(EXECUTABLE)
    executable = shutil.which(Path(wanted).expanduser() if wanted[0] == "~" else wanted)
    if executable is None:
        raise UserError(f"CREWLINE is `{wanted}`, which is not an executable.")
    for program in ("git", "tmux"):
        if not shutil.which(program):
            raise UserError(f"The demo needs `{program}` on PATH.")
    folder = Path(env["DEMO_DIR"]).expanduser().resolve() if env.get("DEMO_DIR") else None
    return Options(folder, transport, env.get("AGENT") or None, Path(executable).absolute())
