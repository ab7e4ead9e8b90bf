"""Installing pinned programs without root."""

import asyncio
import fcntl
import json
import os
import shlex
import shutil
import subprocess
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from crewline.runner.errors import UserError
from crewline.runner.files import replace_file
from crewline.runner.programs.pins import PINS, Pin


@dataclass(frozen=True)
class Shelf:
    """Each program has a prefix of its own, and only its commands are linked into `bin`.

    So nothing that a package brings along, such as curl or Node.js, hides the machine's own.
    """

    folder: Path

    @property
    def bin(self) -> Path:
        return self.folder / "bin"

    def prefix(self, pin: Pin) -> Path:
        return self.folder / pin.source / f"{pin.name.replace('/', '-')}-{pin.version}"

    def has(self, pin: Pin) -> bool:
        return (self.prefix(pin) / "complete").exists()

    def install(self, pin: Pin, *, afresh: bool = False) -> None:
        """What an interrupted or failed call has left is never linked, and is replaced."""
        prefix = self.prefix(pin)
        prefix.parent.mkdir(parents=True, exist_ok=True)
        with (prefix.parent / "lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if afresh or not self.has(pin):
                shutil.rmtree(prefix, ignore_errors=True)
                (_install_cli if pin.source == "npm" else _install_program)(pin, prefix)
                (prefix / "complete").touch()
            for command in pin.commands:
                self.link(command, prefix / "bin" / command)

    def link(self, command: str, target: Path) -> None:
        """In one step, since a running service may be using the old link."""
        self.bin.mkdir(parents=True, exist_ok=True)
        fresh = self.bin / f".{command}.new"
        fresh.unlink(missing_ok=True)
        is_ours = target.is_relative_to(self.folder)
        fresh.symlink_to(os.path.relpath(target, self.bin) if is_ours else target)
        fresh.replace(self.bin / command)


def install_npm_packages(pins: Iterable[Pin], folder: Path, programs: Path) -> None:
    """Into `folder/node_modules`. `programs` is searched first for node and npm."""
    pins = list(pins)
    manifest = {
        "dependencies": {pin.name: pin.version for pin in pins},
        # A CLI's install script puts its binary in place. No other package's may run.
        "allowScripts": {pin.name: True for pin in pins if pin.commands},
    }
    (folder / "package.json").write_text(json.dumps(manifest, indent=2))
    quiet = ("--no-audit", "--no-fund", "--no-update-notifier", "--loglevel=error")
    path = os.pathsep.join([str(programs), *os.get_exec_path()])
    _run("npm", "install", "--prefix", str(folder), "--no-package-lock", *quiet, PATH=path)


def _install_cli(pin: Pin, prefix: Path) -> None:
    """With a Node.js of its own, since the machine's belongs to the user's projects."""
    _from_conda(PINS["nodejs"], prefix)
    (folder := prefix / "cli").mkdir()
    install_npm_packages([pin], folder, prefix / "bin")
    for command in pin.commands:
        program = folder / "node_modules/.bin" / command
        with program.open("rb") as file:
            is_script = file.readline(64).rstrip() == b"#!/usr/bin/env node"
        argv = [prefix / "bin/node", program] if is_script else [program]
        script = f'#!/bin/sh\nexec {shlex.join(map(str, argv))} "$@"\n'
        replace_file(prefix / "bin" / command, script, 0o755)


def _install_program(pin: Pin, prefix: Path) -> None:
    try:
        _from_conda(pin, prefix)
    except UserError as error:
        if not (pin.or_apt and shutil.which("apt-get")):
            raise
        try:
            _from_apt(pin, prefix)
        except UserError as second:
            raise UserError(f"{error}\n{second}") from None


def _from_conda(pin: Pin, prefix: Path) -> None:
    import rattler

    async def install() -> None:
        machine = rattler.VirtualPackage.detect()
        specs = [f"{pin.name}={pin.version}"]
        records = await rattler.solve(["conda-forge"], specs, virtual_packages=machine)
        await rattler.install(records, prefix, execute_link_scripts=False, show_progress=False)

    try:
        asyncio.run(install())
    except Exception as error:  # rattler's errors have no narrower base
        cause = str(error).strip()
        raise UserError(f"conda-forge did not give {pin.name} {pin.version}: {cause}") from None


def _from_apt(pin: Pin, prefix: Path) -> None:
    (prefix / "bin").mkdir(parents=True, exist_ok=True)
    # As root, apt would hand the download to a user who cannot write here.
    _run("apt-get", "download", "-qq", "-o", "APT::Sandbox::User=root", pin.name, cwd=prefix)
    (package,) = prefix.glob("*.deb")
    _run("dpkg", "-x", str(package), str(prefix))
    package.unlink()
    for command in pin.commands:
        program = next(prefix.glob(f"usr/*bin/{command}"))
        program.rename(prefix / "bin" / command)


def _run(*argv: str, cwd: Path | None = None, **env: str) -> None:
    done = subprocess.run(
        argv, cwd=cwd, env=os.environ | env, capture_output=True, text=True, errors="replace"
    )
    if done.returncode:
        raise UserError(f"`{shlex.join(argv[:2])}` failed: {(done.stderr or done.stdout).strip()}")
