"""A workspace as the source of commits. Its `.git` is the agent's, so all git is sandboxed."""

import asyncio
import os
import re
from dataclasses import dataclass
from pathlib import Path

from crewline.runner.sandbox import Confinement, Launch, Sandbox, run_to_end
from crewline.runner.shipping import large_files
from crewline.runner.shipping.paths import raw, spelled
from crewline.runner.shipping.store import AS_STORED
from crewline.runner.workspaces.git import GitError, environment, output

MAX_BUNDLE_MIB = 1024

_TIME_LIMIT_SECONDS = 300
# Named outright, so that git never looks for a repository further up.
_GIT = "git --git-dir=.git --work-tree=. --no-optional-locks"
_STATE = f"""
set -e
{_GIT} rev-list --ignore-missing --max-count=1 HEAD --
printf '\\0'
{_GIT} status --porcelain -z --no-renames --untracked-files=normal --ignore-submodules=none
"""
_BUNDLE = f"{_GIT} bundle create --quiet - HEAD --ignore-missing --stdin"
_IS_LOCAL = """
cd "./$1" 2>/dev/null && [ -e .git ] || exit 0
git --git-dir=.git rev-list --ignore-missing --max-count=1 "$2" --not --remotes --tags --
"""
# The file is opened outside the sandbox, where no agent can swap it or make it grow without end.
_INTO_FILE = f'ulimit -f {MAX_BUNDLE_MIB * 2048}; exec "$@" >"$0"'


@dataclass(frozen=True)
class Source:
    path: Path
    borrowed: tuple[Path, ...]
    sandbox: Sandbox

    async def state(self) -> tuple[str | None, tuple[str, ...]]:
        """The commit that it is at, and the paths that differ from that."""
        head, *entries = (await self._run(self._launch(_STATE))).split(b"\0")
        commit = head.decode(errors="replace").strip()
        if not re.fullmatch(r"(?:[0-9a-f]{40})?", commit):
            raise GitError("its HEAD is not a commit")
        return commit or None, tuple(spelled(entry[3:]) for entry in entries if entry)

    async def bundle(self, file: Path, known: bytes) -> None:
        """`known` has a line `^<id>` for each commit to leave out."""
        await self.into(file, _BUNDLE, stdin=known)

    async def large_file(self, id: str, path: str, file: Path) -> bool:
        return await asyncio.to_thread(large_files.take, self.path, id, path, file)

    async def into(self, file: Path, script: str, *arguments: str, stdin: bytes = b"") -> None:
        """Keep what a script prints, which may be as large as a bundle."""
        inner = self._launch(script, *arguments)
        outer = Launch(("/bin/sh", "-c", _INTO_FILE, str(file), *inner.argv), inner.env)
        await self._run(outer, stdin)

    async def is_only_here(self, submodule: str, commit: str) -> bool:
        return bool(await self._run(self._launch(_IS_LOCAL, os.fsdecode(raw(submodule)), commit)))

    def _launch(self, script: str, *arguments: str) -> Launch:
        confinement = Confinement(self.path, read=self.borrowed, env=environment() | AS_STORED)
        return self.sandbox.launch(("sh", "-c", script, "sh", *arguments), confinement)

    async def _run(self, launch: Launch, stdin: bytes = b"") -> bytes:
        try:
            result = await run_to_end(launch, stdin=stdin, timeout=_TIME_LIMIT_SECONDS)
        except TimeoutError:
            raise GitError(f"git took more than {_TIME_LIMIT_SECONDS} s") from None
        output(result)
        return result.stdout
