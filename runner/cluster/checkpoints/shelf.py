"""Where the hub keeps checkpoints. It never opens one, and no workspace can read them."""

import os
import shutil
import time
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from pydantic import TypeAdapter

from crewline.runner.cluster.checkpoints.messages import Checkpoint
from crewline.runner.errors import TooLarge
from crewline.runner.files import replace_file
from crewline.runner.workspaces.repositories import folder_name

MAX_GIB_OF_ONE_RUNNER = 16

_LABEL = "label.json"


@dataclass(frozen=True)
class _Label:
    checkpoint: Checkpoint
    runner: str
    file: str
    size: int


_LABELS = TypeAdapter(_Label)


class Shelf:
    """A folder for each group. Replacing its label is what replaces its checkpoint."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    @cached_property
    def _labels(self) -> dict[str, _Label]:
        found = self._folder.glob(f"*/{_LABEL}")
        return {each.parent.name: _LABELS.validate_json(each.read_bytes()) for each in found}

    def last(self, group: str) -> Checkpoint | None:
        label = self._labels.get(group)
        return label.checkpoint if label else None

    def lend(self, group: str, into: Path) -> None:
        """A second name for the file, which a newer checkpoint leaves alone."""
        into.hardlink_to(self._folder / group / self._labels[group].file)

    def keep(self, runner: str, checkpoint: Checkpoint, file: Path) -> None:
        """Takes the file, which must be on disk by now."""
        group, size = checkpoint.group, file.stat().st_size
        others = (label for name, label in self._labels.items() if name != group)
        if size + sum(x.size for x in others if x.runner == runner) > MAX_GIB_OF_ONE_RUNNER << 30:
            raise TooLarge(f"The checkpoints of `{runner}` are over {MAX_GIB_OF_ONE_RUNNER} GiB.")
        folder = self._folder / folder_name(group)
        for each in (self._folder, folder):
            each.mkdir(mode=0o700, exist_ok=True)
        label = _Label(replace(checkpoint, at=time.time()), runner, os.urandom(8).hex(), size)
        file.rename(folder / label.file)
        replace_file(folder / _LABEL, _LABELS.dump_json(label))
        self._labels[group] = label
        for old in folder.iterdir():
            if old.name not in (_LABEL, label.file):
                old.unlink()

    def drop(self, group: str) -> None:
        if self._labels.pop(group, None):
            (self._folder / group / _LABEL).unlink(missing_ok=True)
            shutil.rmtree(self._folder / group, ignore_errors=True)
