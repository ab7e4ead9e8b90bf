"""Commits in a real repository, read with the runner's own commands."""

import re
from types import SimpleNamespace

from crewline.bot.review.findings import Finding, Severity
from crewline.runner.shipping.commands import ReadDiff
from crewline.runner.shipping.reading import MirrorCommands
from tests.standins.github.git import Git


class History:
    def __init__(self, git):
        self.git = git
        mirror = SimpleNamespace(path=git.folder)
        self._commands = MirrorCommands(SimpleNamespace(mirror=lambda _: mirror))

    @classmethod
    def at(cls, folder):
        return cls(Git(folder / "repo.git", "main", {}))

    def commit(self, files, on=None, branch="main"):
        return self.git.commit(files, branch, "Change", "author", 1, on)

    async def execute(self, command):
        handler = re.sub(r"\B([A-Z])", r"_\1", type(command).__name__).lower()
        return await getattr(self._commands, handler)(command)

    async def diff(self, old, new):
        return await self.execute(ReadDiff("repo", old, new))


def finding(path="a.py", line=None, end_line=None, **more):
    usual = {"severity": Severity.MAJOR, "claim": "It is wrong.", "scenario": "Call it."}
    return Finding(path=path, line=line, end_line=end_line, **usual | more)


def numbered(count, changes=None, name="line", ending="\n"):
    """`changes` has the text to stand for a line, by its number. None drops the line."""
    lines = ((changes or {}).get(n, f"{name} {n}") for n in range(1, count + 1))
    return "".join(line + ending for line in lines if line is not None)
