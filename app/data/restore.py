"""Putting a backup in a home's place. All that can fail on its account comes before any change."""

import os
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from crewline.app.data import contents, refitting
from crewline.app.data.archive import Manifest, unpack
from crewline.app.home import Home
from crewline.runner.errors import UserError
from crewline.runner.files import replace_file
from crewline.runner.profiles import LOGIN_FOLDER


@dataclass(frozen=True)
class Restored:
    replaced: Path | None
    """Has what was in the way, laid out as a home."""
    kept_keys: bool


@dataclass(frozen=True)
class Unpacked:
    home: Home
    folder: Path
    manifest: Manifest
    cancelled_tasks: int
    is_paused: bool

    @property
    def state(self) -> Path:
        return self.folder / "state"

    @property
    def database(self) -> Path:
        return self.state / self.home.database.name

    def install(self, *, old_keys: bool) -> Restored:
        """Only while the service is kept out, and no agent runs."""
        home = self.home
        # Again, as the service ran meanwhile. A second on, as GitHub's stamps are whole ones.
        refitting.close_the_past(self.database, time.time() + 1)
        if kept_keys := not old_keys and self._is_of_this_home():
            self._take_present_keys()
        (shelf := home.state / contents.REPLACED).mkdir(mode=0o700, exist_ok=True)
        aside = Path(tempfile.mkdtemp(dir=shelf, prefix=time.strftime("%Y-%m-%d-%H%M%S-")))
        (aside / "state").mkdir(mode=0o700)
        os.sync()
        replace_file(home.restoring_file, "")
        names = {each.name for folder in (home.state, self.state) for each in folder.iterdir()}
        has_audit = home.audit_file.exists()  # It goes on, since it knows what the backup does not.
        for name in sorted(names):
            is_audit = name.startswith(home.audit_file.name)
            if not (contents.belongs_to_machine(name) or (is_audit and has_audit)):
                _swap(self.state / name, home.state / name, aside / "state" / name)
        for name in {*contents.OWN_FILES, *(e.name for e in self.folder.iterdir())} - {"state"}:
            _swap(self.folder / name, home.root / name, aside / name)
        home.create()
        home.restoring_file.unlink()
        _remove_if_empty(aside / "state", aside, shelf)
        return Restored(aside if aside.exists() else None, kept_keys)

    def _is_of_this_home(self) -> bool:
        ours, theirs = (state / contents.LINEAGE for state in (self.home.state, self.state))
        return ours.is_file() and theirs.is_file() and ours.read_bytes() == theirs.read_bytes()

    def _take_present_keys(self) -> None:
        """A backup's may have been rotated for a reason, and a refresh token works only once."""
        home, keys = self.home, self.state / self.home.keys.name
        (keys / "mcp-token").unlink(missing_ok=True)  # Deleting it is how clients are shut out.
        if home.keys.is_dir():
            shutil.copytree(home.keys, keys, dirs_exist_ok=True)
        # Profiles are in `state/profiles/`, or in a folder of the home that the config names.
        for depth in ("state/profiles/*", "*", "*/*"):
            for present in home.root.glob(f"{depth}/{LOGIN_FOLDER}"):
                login = self.folder / present.relative_to(home.root)
                if depth.startswith("state") or login.exists():
                    shutil.rmtree(login, ignore_errors=True)
                    shutil.copytree(present, login, symlinks=True)


@contextmanager
def unpacked(home: Home, archive: Path) -> Iterator[Unpacked]:
    """Checked, migrated and fitted to the home's path. The home is still as it was."""
    if archive.is_dir():
        newest = max(archive.glob("crewline-*.tar.gz"), default=None)
        hint = f", such as {newest}" if newest else ""
        raise UserError(f"{archive} is a folder. Name an archive{hint}.")
    if not archive.is_file():
        raise UserError(f"There is no file {archive}.")
    with ExitStack() as undo:
        if not home.exists:
            undo.callback(
                _remove_if_empty, home.state, *([] if home.root.exists() else [home.root])
            )
            home.state.mkdir(mode=0o700, parents=True)
        # In `state/`, so that no sandbox sees it and its files can be renamed into place.
        folder, lock = home.state / contents.UNPACKED, home.state / f"{contents.UNPACKED}.lock"
        try:
            undo.enter_context(FileLock(lock, timeout=0))
        except Timeout:
            raise UserError(f"Another restore into {home.root} is under way.") from None
        undo.callback(lock.unlink, missing_ok=True)
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(mode=0o700)
        undo.callback(shutil.rmtree, folder)
        database = folder / "state" / home.database.name
        try:
            manifest = unpack(archive, folder)
            refitting.check_and_migrate(database)
        except UserError as error:
            raise UserError(f"{error} Nothing has changed.") from None
        refitting.refit_files(database, Path(manifest.state), home.state)
        cancelled = refitting.close_the_past(database, time.time())
        yield Unpacked(home, folder, manifest, cancelled, refitting.is_paused(database))


def _swap(new: Path, place: Path, aside: Path) -> None:
    if os.path.lexists(place):
        shutil.move(place, aside)
    if os.path.lexists(new):
        shutil.move(new, place)


def _remove_if_empty(*folders: Path) -> None:
    for folder in folders:
        with suppress(OSError):
            folder.rmdir()
