"""Writing a home to one archive, whether or not its service runs."""

import asyncio
import gzip
import os
import secrets
import sqlite3
import tarfile
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from crewline.app.config import Config, parse_config, read_config_text
from crewline.app.data import contents
from crewline.app.data.archive import MANIFEST, Manifest
from crewline.app.data.packing import Packer
from crewline.app.home import Home
from crewline.runner.errors import UserError
from crewline.runner.files import create_file
from crewline.runner.migrations import copy_database


@dataclass(frozen=True)
class Backup:
    file: Path
    files: int
    problems: list[str]
    outside: list[Path]
    """What the config names beyond the home, and the archive therefore lacks."""


def back_up(home: Home, wanted: Path | None) -> Backup:
    """`wanted` is a new file or a folder. The file appears only once it is whole."""
    if not home.database.exists():
        raise UserError(f"{home.root} has no database yet, so there is nothing to back up.")
    config, problems = _config(home)
    own, outside = contents.own_entries(home, config)
    file = _destination(home, wanted, own)
    create_file(home.state / contents.LINEAGE, secrets.token_hex(16))
    with tempfile.TemporaryDirectory(dir=file.parent, prefix=".crewline-") as scratch:
        (draft := Path(scratch, "draft")).touch(mode=0o600)
        with draft.open("wb") as stream:
            packer = _write(stream, home, config, own)
            stream.flush()
            os.fsync(stream.fileno())
        draft.rename(file)
    return Backup(file, packer.files, problems + packer.problems, outside)


def _config(home: Home) -> tuple[Config, list[str]]:
    try:
        return parse_config(read_config_text(home.config_file), home.config_file), []
    except UserError:
        return Config(), ["config.yaml has a fault, so files that only it names may be missing"]


def _destination(home: Home, wanted: Path | None, own: list[str]) -> Path:
    usual = home.state / contents.BACKUPS
    if wanted is None:
        usual.mkdir(mode=0o700, exist_ok=True)
    file = (wanted or usual).expanduser().resolve()
    if file.is_dir():
        file /= time.strftime("crewline-%Y-%m-%d-%H%M%S.tar.gz")
    elif not file.suffix and not file.exists():  # Such as a disk that is not mounted.
        raise UserError(f"There is no folder {file}. Make it, or name a file that ends in .tar.gz.")
    if os.path.lexists(file):
        raise UserError(f"{file} exists. Name a new file, or a folder.")
    if not file.parent.is_dir():
        raise UserError(f"There is no folder {file.parent}.")
    taken = (home.state, *((home.root / name).resolve() for name in own))
    if any(map(file.is_relative_to, taken)) and not file.is_relative_to(usual.resolve()):
        raise UserError(f"{file.parent} is part of what is backed up. Name a folder outside it.")
    return file


def _write(file: IO[bytes], home: Home, config: Config, own: list[str]) -> Packer:
    ignored = asyncio.run(contents.ignored_folders(home, config))
    with (
        tempfile.TemporaryDirectory(dir=home.state, prefix=".backup-") as scratch,
        gzip.GzipFile("", "wb", compresslevel=1, fileobj=file) as stream,
        tarfile.open(fileobj=stream, mode="w|", format=tarfile.GNU_FORMAT, bufsize=1 << 16) as tar,
    ):
        packer = Packer(tar, lambda name: name in ignored or contents.is_passing(name))
        packer.add_bytes(MANIFEST, Manifest(time.time(), str(home.root), str(home.state)).dump())
        # The database first: every file that it names is there by now.
        try:
            copy_database(home.database, Path(scratch, home.database.name))
        except sqlite3.Error as error:
            raise UserError(f"{home.database} cannot be copied: {error}.") from None
        packer.add(Path(scratch), "state")
        # No agent can replace these entries, so one that is a link is the user's own.
        for name in own:
            packer.add((home.root / name).resolve(), name)
        for entry in contents.state_entries(home):
            packer.add(entry.resolve(), f"state/{entry.name}")
    return packer
