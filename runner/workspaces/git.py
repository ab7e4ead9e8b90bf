"""Running git: directly on the service's own folders, and in the sandbox on an agent's."""

import asyncio
import fcntl
import os
import re
import shutil
import subprocess
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

from crewline.runner import pulse
from crewline.runner.errors import UserError
from crewline.runner.sandbox import CERTIFICATE_VARIABLES, Confinement, Launch, Sandbox, run_to_end
from crewline.runner.values import Identity, Remote

TIME_LIMIT_MINUTES = 30

_SETTINGS = {
    # Workspaces borrow objects that a mirror's own refs may no longer reach.
    "gc.auto": "0",
    "maintenance.auto": "false",
    "core.hooksPath": os.devnull,
    "core.fsmonitor": "false",
    "checkout.workers": "0",  # one for each core
    "checkout.thresholdForParallelism": "2000",  # for fewer files, starting them gains nothing
}
CREWLINE = Identity("Crewline", "agent@crewline.invalid")
AS_CREWLINE = {"user.name": CREWLINE.name, "user.email": CREWLINE.email}
MAX_UNCOMMITTED_MIB = 256
REFUSE_TOO_MUCH = f"""
git ls-files -z -o -m --exclude-standard | xargs -0 du -sk -- /dev/null 2>/dev/null |
    awk '{{ sum += $1 }} END {{ exit (sum > {MAX_UNCOMMITTED_MIB} * 1024) }}' ||
    {{ echo "uncommitted files come to more than {MAX_UNCOMMITTED_MIB} MiB" >&2; exit 1; }}
"""
"""For a script that is about to add all files."""
_NETWORK_VARIABLES = ("http_proxy", "https_proxy", "all_proxy", "no_proxy")
_NETWORK_SETTINGS = r"^http\.(.*\.)?(proxy.*|ssl(ca.*|cert.*|key.*|backend|version))$"


class GitError(UserError):
    """git failed. The message is its own, without credentials."""


def environment(settings: Mapping[str, str] | None = None) -> dict[str, str]:
    """Variables that put `settings` in the place of the user's and the system's configuration."""
    pairs = {**_SETTINGS, **(settings or {})}
    env = {
        "GIT_CONFIG_GLOBAL": os.devnull,
        "GIT_CONFIG_NOSYSTEM": "1",
        "GIT_ATTR_NOSYSTEM": "1",
        "GIT_TERMINAL_PROMPT": "0",
        "GIT_ALLOW_PROTOCOL": "https:http:file",
        "GIT_CONFIG_COUNT": str(len(pairs)),
        "LC_ALL": "C",
    }
    for number, (key, value) in enumerate(pairs.items()):
        env |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
    return env


def online_environment(remote: Remote, scope: str, network: Mapping[str, str]) -> dict[str, str]:
    """`environment`, with the user's proxy, and the credential for the URLs below `scope`."""
    settings = {
        **network,
        # git would send the header on to wherever a redirect leads.
        "http.followRedirects": "false",
        "http.lowSpeedLimit": "1",
        "http.lowSpeedTime": "60",
    }
    if remote.authorization:
        settings[f"http.{scope}.extraHeader"] = f"Authorization: {remote.authorization}"
    names = (*_NETWORK_VARIABLES, *map(str.upper, _NETWORK_VARIABLES), *CERTIFICATE_VARIABLES)
    return {name: os.environ[name] for name in names if name in os.environ} | environment(settings)


def lfs_url(remote: Remote) -> str:
    if remote.url.startswith("file:"):
        return remote.url
    return f"{remote.url.removesuffix('.git')}.git/info/lfs"


def output(result: subprocess.CompletedProcess[bytes], secret: str | None = None) -> str:
    """What git printed, or a `GitError` with its complaint."""
    if result.returncode == 0:
        return result.stdout.decode(errors="replace").removesuffix("\n")
    complaint = result.stderr.decode(errors="replace")
    if secret:
        complaint = complaint.replace(secret.split()[-1], "***")
    complaint = re.sub(r"://[^/\s]*@", "://", complaint)
    raise GitError(" ".join(complaint.split())[-600:] or f"exit status {result.returncode}")


async def run_script(
    sandbox: Sandbox, confinement: Confinement, script: str, *arguments: str, seconds: int
) -> str:
    """What a shell script of git commands printed. Raises `GitError` if it fails or overruns."""
    argv = ("sh", "-c", script, "sh", *arguments)
    try:
        return output(await sandbox.run(argv, confinement, timeout=seconds))
    except TimeoutError:
        raise GitError(f"git took more than {seconds} s") from None


@dataclass(frozen=True)
class Git:
    folder: Path
    lock: int | None = None
    """Passed on to git, so that one which outlives a killed service still holds it."""

    async def __call__(self, *arguments: str, stdin: str = "") -> str:
        return output(await self._run(arguments, environment(), stdin))

    async def search(self, *arguments: str) -> str:
        """For a command that exits with 1 when it finds nothing."""
        result = await self._run(arguments, environment())
        return "" if result.returncode == 1 else output(result)

    async def fetch(self, remote: Remote, *refspecs: str, network: Mapping[str, str]) -> None:
        # --prune drops refs only. A deleted branch `a` would stand in the way of a new `a/b`.
        options = ("--quiet", "--prune", "--no-tags", "--no-write-fetch-head", "--update-shallow")
        arguments = ("fetch", *options, "--", remote.url, *refspecs)
        env = online_environment(remote, remote.url, network)
        output(await self._run(arguments, env), remote.authorization)

    async def fetch_lfs(self, remote: Remote, *commits: str, network: Mapping[str, str]) -> None:
        """From the repository's own server, whatever an `.lfsconfig` says."""
        server = lfs_url(remote)
        settings = {**network, "remote.origin.url": remote.url, "lfs.url": server}
        # The answer names other addresses to download from, with credentials of their own.
        env = online_environment(remote, f"{server}/objects/batch", settings)
        output(await self._run(("lfs", "fetch", "origin", *commits), env), remote.authorization)

    async def network_settings(self) -> dict[str, str]:
        """The proxy and certificate settings from the user's git configuration."""
        query = ("config", "--null", "--type=path", "--get-regexp", _NETWORK_SETTINGS)
        found = os.fsdecode((await self._run(query, os.environ)).stdout).split("\0")[:-1]
        return {key: value for key, _, value in (entry.partition("\n") for entry in found)}

    async def _run(
        self, arguments: tuple[str, ...], env: Mapping[str, str], stdin: str = ""
    ) -> subprocess.CompletedProcess[bytes]:
        if not (program := shutil.which("git")):
            raise UserError("git is not installed. Run `crewline doctor --fix`.")
        launch = Launch(
            (program, "-C", str(self.folder), *arguments),
            {name: value for name, value in env.items() if name.isascii() and name.isidentifier()}
            | {"PATH": os.environ.get("PATH", os.defpath)},
        )
        try:
            return await run_to_end(
                launch,
                stdin=stdin.encode(),
                timeout=TIME_LIMIT_MINUTES * 60,
                inherit=() if self.lock is None else (self.lock,),
            )
        except TimeoutError:
            raise GitError(f"git took more than {TIME_LIMIT_MINUTES} minutes") from None


@asynccontextmanager
async def locked(folder: Path) -> AsyncIterator[int]:
    """Wait until no git of an earlier service works on `folder`, and yield the lock."""
    folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with folder.with_name(f".{folder.name}.lock").open("w") as file:
        while True:
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            except BlockingIOError:
                with pulse.slow_work():
                    await asyncio.sleep(0.05)
        yield file.fileno()


@asynccontextmanager
async def drafted(folder: Path) -> AsyncIterator[Path]:
    """An empty folder that gets the name `folder` only once it is complete. Needs the lock."""
    draft = folder.with_name(f".{folder.name}.draft")
    if draft.exists():
        await remove_tree(draft)
    draft.mkdir()
    yield draft
    draft.rename(folder)


async def remove_tree(folder: Path) -> None:
    """Also one with read-only folders in it, as Go's module cache has."""

    def remove() -> None:
        shutil.rmtree(folder, ignore_errors=True)
        if folder.exists():
            subprocess.run(("chmod", "-R", "u+rwX", folder), capture_output=True, check=False)
            shutil.rmtree(folder, ignore_errors=True)

    with pulse.slow_work():
        await asyncio.to_thread(remove)
