"""The cases: small changes that a model wrote and labelled."""

import subprocess
import tomllib
from dataclasses import dataclass
from pathlib import Path

from crewline.runner.shipping.values import Hunk
from crewline.runner.workspaces.git import environment

FOLDER = Path(__file__).with_name("cases")


@dataclass(frozen=True)
class Fault:
    what: str
    places: frozenset[tuple[str, str, int]]
    """The path, side and number of each line at which a finding counts."""


@dataclass(frozen=True)
class Case:
    name: str
    message: str
    base: dict[str, str]
    head: dict[str, str]
    faults: tuple[Fault, ...]
    witness: str | None
    """A Python script that bears the label out: it fails on the head only if there are faults."""

    def build(self, folder):
        """A repository on the branch `change`, which shows neither the case's name nor labels."""

        def git(*arguments):
            who = ("-c", "user.name=Author", "-c", "user.email=author@example.com")
            subprocess.run(["git", *who, *arguments], cwd=folder, env=environment(), check=True)

        def commit(files, message):
            write(folder, files)
            git("add", "--all")
            git("commit", "--quiet", "--message", message)

        folder.mkdir(parents=True)
        git("init", "--quiet", "--initial-branch=main")
        commit(self.base, "Start")
        git("switch", "--quiet", "--create", "change")
        commit(self.head, self.message)


def write(folder, files):
    for path, text in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        if text:
            (folder / path).write_text(text)
        else:
            (folder / path).unlink(missing_ok=True)


def load():
    return [
        _case(file.stem, tomllib.loads(file.read_text())) for file in sorted(FOLDER.glob("*.toml"))
    ]


def _case(name, data):
    rows = {path: _rows(text) for path, text in data["files"].items()}
    base, head = (
        {path: "".join(f"{r.text}\n" for r in rows[path] if getattr(r, side)) for path in rows}
        for side in ("old", "new")
    )
    faults = tuple(_fault(each, rows) for each in data.get("faults", ()))
    return Case(name, data["message"], base, head, faults, data.get("witness"))


def _rows(text):
    """A file is written whole, with each line marked as in a patch."""
    lines = [line or " " for line in text.splitlines()]
    assert all(line[0] in " +-" for line in lines), text
    return list(Hunk(1, 0, 1, 0, "\n".join(["@@", *lines])).lines())


def _fault(label, rows):
    places = set()
    for path, quotes in label["at"].items():
        for quoted in quotes:
            (at,) = (index for index, row in enumerate(rows[path]) if quoted in row.text)
            for row in rows[path][max(at - 1, 0) : at + 2]:
                places |= {(path, "old", row.old), (path, "new", row.new)}
    return Fault(label["what"], frozenset(place for place in places if place[2]))
