"""The programs that Crewline runs, and the folder where it keeps those that a machine lacks.

Every command imports this module, so what is slow is in the others.
"""

import os
from pathlib import Path

FIX = "crewline doctor --fix"


def own_folder() -> Path:
    # Not XDG_DATA_HOME: a shell may set it where a service manager does not.
    return Path.home() / ".local/share/crewline/programs"


def put_on_path() -> None:
    """First, so that it hides a program that is too old.

    The folder need not exist yet: a running service then finds what is installed later.
    """
    own = str(own_folder() / "bin")
    others = [folder for folder in os.get_exec_path() if folder != own]
    os.environ["PATH"] = os.pathsep.join([own, *others])


def last_change() -> int | None:
    try:
        return (own_folder() / "bin").stat().st_mtime_ns
    except OSError:
        return None
