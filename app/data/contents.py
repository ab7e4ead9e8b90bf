"""What of a home goes into a backup. Whatever a feature keeps in `state/` does, unless listed."""

import asyncio
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from crewline.app.config import Config
from crewline.app.config_checks import instruction_files
from crewline.app.home import SCHEMA_FILE, Home
from crewline.runner.errors import UserError
from crewline.runner.migrations import COPIES
from crewline.runner.sandbox import Confinement, Sandbox
from crewline.runner.workspaces.git import GitError, environment, output

BACKUPS, REPLACED, UNPACKED = "backups", "replaced", ".unpacked"
LINEAGE = "lineage"
"""Equal in a home, its backups, and the homes that were restored from those."""
OWN_FILES = ("config.yaml", SCHEMA_FILE, "instructions", "skills")

_OF_THIS_MACHINE = re.compile(
    rf"{BACKUPS}|{REPLACED}|{COPIES}|\..*|.*\.(lock|pid|url|port)|service\.log.*|registration"
    r"|environment\.json|incidents\.json|alarm-command|sessions|sign-in|setup|restoring"
    r"|caches|repository-caches|checks|reserve|trash|broker"
)
_PASSING = re.compile(
    r"state/(agents/[^/]+/run|(agents|jobs|services)/[^/]+/launch\.sh"
    r"|workspaces/\.[^/]+\.(cache|discarded)|workspaces/[^/]+/\.git/index\.lock)"
)
_IGNORED = ("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
_GITS_AT_ONCE = 4
_GIT_SECONDS = 60


def belongs_to_machine(name: str) -> bool:
    """Of an entry in `state/`: no backup has it, and a restore leaves it where it is."""
    return bool(_OF_THIS_MACHINE.fullmatch(name))


def is_passing(name: str) -> bool:
    """Of a path in the archive: it is a live process's, or is made again when needed."""
    return bool(_PASSING.fullmatch(name))


def state_entries(home: Home) -> list[Path]:
    """Less the database. Mirrors are last, as they must hold all that the rest borrows."""
    entries = (
        each
        for each in home.state.iterdir()
        if not belongs_to_machine(each.name) and not each.name.startswith(home.database.name)
    )
    return sorted(entries, key=lambda each: (each.name == "mirrors", each.name))


def own_entries(home: Home, config: Config) -> tuple[list[str], list[Path]]:
    """The names to take from the home itself, and what the config needs from outside it."""
    names, outside = dict.fromkeys(OWN_FILES), dict[Path, None]()
    for path in (Path(os.path.normpath(each)) for each in _named(home, config)):
        if path.is_relative_to(home.state):
            continue
        if not path.is_relative_to(home.root) or path == home.root:
            outside[path] = None
        elif (name := path.relative_to(home.root).parts[0]) != "state":
            names[name] = None
    return list(names), list(outside)


def _named(home: Home, config: Config) -> Iterator[Path]:
    yield from (home.root / name for _, name in instruction_files(config))
    for each in config.integrations.values():
        if each.profile not in ("integration", "agent"):
            shared = each.profile.partition("{agent}")[0]
            yield home.root / Path(shared).expanduser()
            if "{agent}" in each.profile and "/" not in shared:
                yield from home.root.glob(each.profile.replace("{agent}", "*"))
    if github := config.github:
        yield from (github.private_key_path(home.keys), github.webhook_secret_path(home.keys))


async def ignored_folders(home: Home, config: Config) -> set[str]:
    """Such as `node_modules`, by their paths in the archive. Where git cannot say, none."""
    places = home.places
    sandbox = Sandbox(config.sandbox != "none", (places.home, places.state, places.runtime))
    turns = asyncio.Semaphore(_GITS_AT_ONCE)

    async def ask(clone: Path) -> list[str]:
        confinement = Confinement(
            clone, workdir_writable=False, read=(places.mirrors,), env=environment({})
        )
        argv = ("git", "--git-dir=.git", "--work-tree=.", *_IGNORED)
        with suppress(GitError, UserError, OSError):
            async with turns:
                listing = output(await sandbox.run(argv, confinement, timeout=_GIT_SECONDS))
            folders = (path[:-1] for path in listing.split("\0") if path.endswith("/"))
            return [f"state/workspaces/{clone.name}/{path}" for path in folders]
        return []

    clones = (each.parent for each in places.workspaces.glob("[!.]*/.git"))
    return {name for names in await asyncio.gather(*map(ask, clones)) for name in names}
