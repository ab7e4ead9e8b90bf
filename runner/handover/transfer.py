"""Carries a branch or a file from one site to another. Each end is touched only as its agent."""

from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from crewline.runner.errors import NotFound, TooLarge, UserError
from crewline.runner.names import unknown
from crewline.runner.pool.worksites import Site
from crewline.runner.sandbox import Sandbox, read_file
from crewline.runner.sandbox.processes import MAX_OUTPUT_BYTES
from crewline.runner.workspaces.folder_instructions import visible_name
from crewline.runner.workspaces.git import GitError, environment, output

MAX_FILE_BYTES = 16 * 1024 * 1024
INBOX = ".handover"
_TIME_LIMIT_SECONDS = 120
# Named outright, so that git never looks for a repository further up.
_GIT = ("git", "--git-dir=.git")

_UNBUNDLE = """\
bundle=$(mktemp) || exit
trap 'rm -f "$bundle"' EXIT
cat >"$bundle" && git --git-dir=.git bundle unbundle "$bundle"
"""
# Each file gets a new folder, so it can neither replace another nor land where git reads it.
_RECEIVE = f"""\
set -eC
if [ -L {INBOX} ]; then echo "{INBOX} is a symbolic link" >&2; exit 1; fi
mkdir -p {INBOX}
[ -e {INBOX}/.gitignore ] || [ -L {INBOX}/.gitignore ] || echo '*' >{INBOX}/.gitignore
folder=$(mktemp -d "{INBOX}/$1-XXXXXX")
cat >"$folder/$2"
echo "$folder"
"""


@dataclass(frozen=True)
class Transfer:
    sandbox: Sandbox
    private: tuple[Path, ...]
    sender: str
    source: Site
    target: Site

    async def branch(self, name: str) -> tuple[str, str]:
        """Returns what git calls it at the target, and its commit."""
        tips = await self._tips(self.source, "Your")
        if (commit := tips.get(ref := f"refs/heads/{name}")) is None:
            branches = [ref[11:] for ref in tips if ref.startswith("refs/heads/")]
            raise unknown("branch", name, branches)
        known = set((await self._tips(self.target, "The recipient's")).values())
        wanted = "".join([f"{ref}\n", *(f"^{tip}\n" for tip in known)]).encode()
        choice = ("--ignore-missing", "--stdin")
        # git refuses to make a bundle of nothing.
        if await self._run(self.source, *_GIT, "rev-list", "-n1", *choice, stdin=wanted):
            try:
                creation = (*_GIT, "bundle", "create", "--quiet", "-", *choice)
                bundle = await self._run(self.source, *creation, stdin=wanted)
            except TooLarge:
                limit = MAX_OUTPUT_BYTES >> 20
                raise TooLarge(f"The new commits come to more than {limit} MiB.") from None
            await self._run(self.target, "sh", "-c", _UNBUNDLE, stdin=bundle)
        arrival = f"from/{self.sender}/{name}"
        await self._run(self.target, *_GIT, "update-ref", f"refs/remotes/{arrival}", commit)
        return arrival, commit

    async def file(self, name: str) -> Path:
        """Returns where it is for the target."""
        folder = self.source.folder
        if (real := visible_name(folder, name, self.private)) is None:
            raise UserError(f"Only a file inside your workspace, {folder}, can be handed over.")
        try:
            content = read_file(folder, real, limit=MAX_FILE_BYTES + 1)
        except FileNotFoundError:
            raise NotFound(f"There is no file `{real[:200]}` in {folder}.") from None
        except OSError as error:
            raise UserError(f"`{real[:200]}` cannot be handed over: {error.strerror}.") from None
        if len(content) > MAX_FILE_BYTES:
            raise TooLarge(f"`{real}` is larger than {MAX_FILE_BYTES >> 20} MiB.")
        if self.target.folder == folder:
            return folder / real
        leaf = PurePosixPath(real).name
        receiving = ("sh", "-c", _RECEIVE, "sh", self.sender, leaf)
        made = await self._run(self.target, *receiving, stdin=content)
        return self.target.folder / made.decode().strip() / leaf

    async def _tips(self, site: Site, whose: str) -> dict[str, str]:
        try:
            listing = await self._run(
                site, *_GIT, "for-each-ref", "--format=%(refname) %(objectname)"
            )
        except GitError as error:
            raise UserError(
                f"{whose} workspace has no usable repository ({error}). Hand over a file instead."
            ) from None
        lines = listing.decode(errors="replace").split("\n")[:-1]
        return {ref: tip for ref, _, tip in (line.rpartition(" ") for line in lines)}

    async def _run(self, site: Site, *argv: str, stdin: bytes = b"") -> bytes:
        confinement = site.confinement(environment(), writable=site is self.target)
        try:
            result = await self.sandbox.run(
                argv, confinement, stdin=stdin, timeout=_TIME_LIMIT_SECONDS
            )
        except TimeoutError:
            raise UserError(f"The handover took more than {_TIME_LIMIT_SECONDS} s.") from None
        if result.returncode:
            output(result)
        return result.stdout
