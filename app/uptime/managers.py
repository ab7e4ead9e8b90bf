"""Having systemd or launchd start the supervisor."""

import os
import plistlib
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from crewline.app.home import Home
from crewline.app.uptime import supervisor
from crewline.runner.errors import UserError

_ANSWER_SECONDS = 60
_STOP_SECONDS = supervisor.STOP_SECONDS + 10
_RETRY_SECONDS = 10
_INSTEAD = "`crewline start --detach` needs no manager, and also restarts the service."


class Systemd:
    name = "systemd"

    def __init__(self, home: Home) -> None:
        self._home = home
        self._unit = f"crewline-{home.id}.service"
        config = os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config"
        self.file = Path(config, "systemd/user", self._unit)

    def text(self) -> str:
        from crewline.runner.sandbox.cgroups import LEAF

        # A program's path may not hold quotes or backslashes here, but an argument may.
        words = ["/usr/bin/env", *supervisor.command(managed=True)]
        return f"""\
# Written by `crewline service install`, which overwrites it.
[Unit]
Description=Crewline
StartLimitIntervalSec=0

[Service]
ExecStart={" ".join(_quoted(word).replace("$", "$$") for word in words)}
Environment={_quoted(f"CREWLINE_HOME={self._home.root}")}
WorkingDirectory=/
Restart=on-failure
RestartSec={_RETRY_SECONDS}
TimeoutStopSec={_STOP_SECONDS}
# The agents' tmux server is in this unit's control group, and must outlive a restart.
KillMode=process
# An agent that runs out of memory must not stop the service.
OOMPolicy=continue
# Each sandbox gets a control group beside the service's own. That takes systemd 254.
Delegate=memory pids
DelegateSubgroup={LEAF}
TasksMax=infinity

[Install]
WantedBy=default.target
"""

    def require(self) -> None:
        if not shutil.which("systemctl"):
            raise UserError(f"This machine has no systemd. {_INSTEAD}")
        try:
            _run("systemctl", "--user", "show-environment")
        except UserError as error:
            raise UserError(f"systemd runs no user services here. {error}\n{_INSTEAD}") from None

    def unload(self) -> None:
        _run("systemctl", "--user", "disable", "--now", self._unit)

    def forget(self) -> None:
        _run("systemctl", "--user", "daemon-reload")

    def load(self) -> None:
        _run("systemctl", "--user", "daemon-reload")
        _run("systemctl", "--user", "enable", self._unit)
        self.start()

    def start(self) -> None:
        _run("systemctl", "--user", "restart", self._unit)

    def outlook(self) -> str:
        """When it runs. Without lingering, systemd ends a user's units at the last logout."""
        try:
            linger = _run("loginctl", "show-user", str(os.getuid()), "--property=Linger")
        except UserError:
            linger = ""
        if linger == "Linger=yes":
            return "It starts when the machine does, and goes on when you log out."
        return (
            f"Lingering {'is off' if linger else 'could not be checked'}. Without it, Crewline"
            " and its agents end when you log out, and start only when you log in."
            "\nTo turn it on, run: loginctl enable-linger"
        )


class Launchd:
    name = "launchd"

    def __init__(self, home: Home) -> None:
        self._home = home
        self._label = f"crewline.{home.id}"
        self._domain = f"gui/{os.getuid()}"
        self._target = f"{self._domain}/{self._label}"
        self.file = Path.home() / "Library/LaunchAgents" / f"{self._label}.plist"

    def text(self) -> str:
        agent = {
            "Label": self._label,
            "ProgramArguments": supervisor.command(managed=True),
            "EnvironmentVariables": {"CREWLINE_HOME": str(self._home.root)},
            "WorkingDirectory": "/",
            "RunAtLoad": True,
            "KeepAlive": {"SuccessfulExit": False},
            "ThrottleInterval": _RETRY_SECONDS,
            "ExitTimeOut": _STOP_SECONDS,
            "AbandonProcessGroup": True,
            "ProcessType": "Interactive",  # Or launchd throttles the agents' CPU and disk.
            "StandardErrorPath": str(self._home.log_file),
        }
        return plistlib.dumps(agent).decode()

    def require(self) -> None:
        try:
            _run("launchctl", "print", self._domain)
        except UserError:
            raise UserError(
                f"launchd runs agents only for a user who is logged in at the screen. {_INSTEAD}"
            ) from None

    def unload(self) -> None:
        try:
            _run("launchctl", "print", self._target)
        except UserError:
            return  # It is not loaded.
        _run("launchctl", "bootout", self._target)

    def forget(self) -> None:
        pass

    def load(self) -> None:
        self.unload()
        _run("launchctl", "enable", self._target)
        _run("launchctl", "bootstrap", self._domain, str(self.file))

    def start(self) -> None:
        _run("launchctl", "kickstart", self._target)

    def outlook(self) -> str:
        return "It starts when you log in, and ends when you log out."


def manager_for(home: Home) -> Systemd | Launchd:
    return Launchd(home) if sys.platform == "darwin" else Systemd(home)


def _quoted(word: str) -> str:
    """As systemd.syntax(7) has it, with `%` kept from being a specifier."""
    escaped = "".join(f"\\x{ord(c):02x}" if c < " " or c in '"\\\x7f' else c for c in word)
    return f'"{escaped.replace("%", "%%")}"'


def _run(*command: str) -> str:
    try:
        done = subprocess.run(
            command, capture_output=True, errors="replace", timeout=_ANSWER_SECONDS, check=False
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise UserError(f"`{shlex.join(command)}` failed: {error}") from None
    if done.returncode:
        cause = done.stderr.strip() or f"status {done.returncode}"
        raise UserError(f"`{shlex.join(command)}` failed: {cause}")
    return done.stdout.strip()
