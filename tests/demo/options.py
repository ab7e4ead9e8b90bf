"""The demo's variables, checked before anything starts."""

import os
import shutil
from dataclasses import dataclass
from pathlib import Path

from crewline.runner.errors import UserError
from tests.support.deployment import EXECUTABLE

TRANSPORTS = ("webhook", "poll")

# Settings that were meant for the user's own service would lead this one away from the stand-in.
_NOT_INHERITED = ("CREWLINE__GITHUB__", "CREWLINE__SERVER__", "CREWLINE__INTEGRATIONS__")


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


def inherited_environment():
    env = {name: value for name, value in os.environ.items() if not name.startswith(_NOT_INHERITED)}
    for name in ("no_proxy", "NO_PROXY"):
        env[name] = ",".join(filter(None, [env.get(name), "127.0.0.1"]))
    return env
