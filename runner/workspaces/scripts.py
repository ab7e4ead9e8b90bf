"""Runs a repository's set-up or check command, with no login and behind the network guard."""

import secrets
import shutil
import time
from dataclasses import dataclass, replace
from pathlib import Path

from crewline.runner.network.guard import VisitorGate
from crewline.runner.sandbox import Confinement, Sandbox
from crewline.runner.sandbox.processes import run_for_tail
from crewline.runner.workspaces.git import remove_tree
from crewline.runner.workspaces.network import way_out

MAX_OUTPUT_BYTES = 64 * 1024
PATIENCE_SECONDS = 600
"""How long a command that failed while a host was held waits for the answer."""

# Not XDG_CACHE_HOME: some agent CLIs keep their own code there.
_CACHES = {
    "PIP_CACHE_DIR": "pip",
    "UV_CACHE_DIR": "uv",
    "POETRY_CACHE_DIR": "poetry",
    "npm_config_cache": "npm",
    "YARN_CACHE_FOLDER": "yarn",
    "BUN_INSTALL_CACHE_DIR": "bun",
    "COREPACK_HOME": "corepack",
    "GOMODCACHE": "go-modules",
    "GOCACHE": "go-build",
    "CARGO_HOME": "cargo",
    "GRADLE_USER_HOME": "gradle",
    "COMPOSER_CACHE_DIR": "composer",
    "PLAYWRIGHT_BROWSERS_PATH": "playwright",
    "CREWLINE_CACHE": "",
}


def cache_variables(cache: Path) -> dict[str, str]:
    return {name: str(cache / folder) for name, folder in _CACHES.items()}


@dataclass(frozen=True)
class Ran:
    command: str
    status: int | None
    """None if it ran out of time."""
    output: str
    seconds: float

    def failure(self) -> str:
        if self.status is None:
            return f"was stopped after {self.seconds / 60:.2g} minutes"
        return f"failed with exit status {self.status}"


@dataclass(frozen=True)
class Scripts:
    folder: Path
    read: tuple[Path, ...]
    cache: Path | None
    sandbox: Sandbox
    runtime: Path
    gate: VisitorGate

    async def run(self, command: str, minutes: float) -> Ran:
        """It may give up on a held host before anyone answers, so it is run again on a yes."""
        began = time.monotonic()

        def left() -> float:
            return began + minutes * 60 - time.monotonic()

        while True:
            self.gate.refusals.clear()
            ran = await self._attempt(command, left())
            if not (ran.status and await self.gate.allowed_since(min(left(), PATIENCE_SECONDS))):
                break
        said = "".join(f"\nCrewline: {each}" for each in self.gate.refusals if ran.status != 0)
        return replace(ran, output=ran.output + said, seconds=time.monotonic() - began)

    async def _attempt(self, command: str, seconds: float) -> Ran:
        # A command that fails on an early line, or before a pipe, has failed.
        shell = ("bash", "-eo", "pipefail") if shutil.which("bash") else ("sh", "-e")
        env = {"CI": "true", "TERM": "dumb", **(cache_variables(self.cache) if self.cache else {})}
        write = (self.cache,) if self.cache else ()
        home = self.folder.with_name(f".{self.folder.name}.home")
        await remove_tree(home)
        home.mkdir(mode=0o700)
        name, began = f"+script-{secrets.token_hex(4)}", time.monotonic()

        def watch(pid: int) -> None:
            if self.sandbox.enforcer:
                self.sandbox.enforcer.children[name] = pid

        try:
            async with way_out(self.runtime, self.gate) as sockets:
                confinement = Confinement(
                    self.folder,
                    home,
                    read=self.read,
                    write=write,
                    env=env,
                    sockets=sockets,
                    name=name,
                )
                launch = self.sandbox.launch((*shell, "-c", "--", command), confinement)
                status, tail = await run_for_tail(
                    launch, MAX_OUTPUT_BYTES, timeout=seconds, on_start=watch
                )
            if (breach := self.sandbox.release(name)) and status != 0:
                tail += f"\nCrewline: it was stopped, as {breach}.".encode()
            return Ran(command, status, tail.decode(errors="replace"), time.monotonic() - began)
        finally:
            self.sandbox.release(name)
            await remove_tree(home)
