"""An integration's program, environment and login, for all its agents or for one."""

import json
import os
import re
import shutil
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from crewline.runner import profiles
from crewline.runner.errors import UserError
from crewline.runner.files import create_file, replace_file
from crewline.runner.integrations import KINDS
from crewline.runner.integrations.base import Integration
from crewline.runner.places import Places
from crewline.runner.sandbox import Confinement, Launch, Sandbox
from crewline.runner.sandbox.processes import run_to_end
from crewline.runner.settings import CommandOutput, IntegrationSettings, RunnerSettings
from crewline.runner.shared_login import SharedLogin

COMMAND_SECONDS = 30
_SECRET = re.compile(r"[!-~]{16,8192}")
_SECRET_NAME = re.compile(r"KEY|TOKEN|SECRET|PASSW|CREDENTIAL|AUTH|ACCESS|REFRESH", re.IGNORECASE)
_FOR_THE_BROWSER = ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER", "HTTPS_PROXY", "https_proxy", "TERM")


@dataclass(frozen=True)
class Account:
    integration: str
    settings: IntegrationSettings
    kind_name: str
    profile: Path

    @classmethod
    def of(
        cls, settings: RunnerSettings, places: Places, integration: str, agent: str | None = None
    ) -> "Account":
        """With `profile: agent` and no `agent`, this is a profile that no agent uses."""
        own = settings.integration(integration)
        if own.profile not in ("integration", "agent"):
            named = own.profile.replace("{agent}", agent or "")
            profile = places.home / Path(named).expanduser()
        elif own.profile == "agent" and agent:
            profile = places.profiles / f"{integration}@{agent}"
        else:
            profile = places.profiles / integration
        return cls(integration, own, own.kind or integration, profile)

    @property
    def per_agent(self) -> bool:
        return self.settings.per_agent

    @property
    def kind(self) -> Integration:
        return KINDS[self.kind_name]

    @property
    def command(self) -> tuple[str, ...]:
        program, *arguments = self.settings.command or [self.kind.program]
        return (str(Path(program).expanduser()) if program[:1] == "~" else program, *arguments)

    @property
    def login(self) -> SharedLogin:
        return SharedLogin(self.profile / profiles.LOGIN_FOLDER, self.kind)

    def program(self) -> Path | None:
        found = shutil.which(self.command[0])
        return Path(found) if found else None

    async def environment(self) -> dict[str, str]:
        env = self._known_environment()
        for name, value in self.settings.env.items():
            if isinstance(value, CommandOutput):
                env[name] = await _output_of(name, value.command)
        return env

    def likely_environment(self) -> dict[str, str]:
        """Without running a command. Filler as long as a key stands for what one would print."""
        fetched = (n for n, value in self.settings.env.items() if isinstance(value, CommandOutput))
        return self._known_environment() | {name: name.ljust(32, "-") for name in fetched}

    def logged_in(self) -> bool:
        kind, env = self.kind, self._known_environment()
        return (
            not (kind.credentials or kind.login_file)
            or any(env.get(name) or self.settings.env.get(name) for name in kind.credentials)
            or bool(self.login.accepted())
            or kind.needs_no_login(env, profiles.read_settings(self.profile, kind))
        )

    def shared_login(self) -> Path | None:
        """The CLI's own login file, alone in a folder that the agents may write to refresh it."""
        if login := self.login.accepted():
            self.kind.check_login(login)
            return self.login.file
        return None

    def login_command(self) -> Launch:
        """The CLI's own login, in a home that is neither the user's nor an agent's."""
        if not self.kind.login_arguments and not self.kind.login_file:
            raise UserError(f"`{self.integration}` has no login of its own to run.")
        home = self._private_folder("home")
        env = {key: os.environ[key] for key in _FOR_THE_BROWSER if key in os.environ}
        argv = (*self.command, *self.kind.login_arguments)
        return Sandbox(False, ()).launch(argv, Confinement(home, home, env=env))

    def keep_login(self) -> bool:
        """Take over the file that `login_command` left. False if it left none.

        Its API keys are kept apart, as variables, so that they can stay outside the sandbox.
        """
        made = self._private_folder("home") / (self.kind.login_file or "")
        if not made.is_file() or not (login := profiles.parse_settings(made)):
            return False
        variables = {name: self.kind.key_variable(name, entry) for name, entry in login.items()}
        keys = {variable: login[name]["key"] for name, variable in variables.items() if variable}
        rest = {name: entry for name, entry in login.items() if not variables[name]}
        replace_file(self._keys_file, json.dumps(keys))
        self.login.store(rest)
        made.unlink()
        self._secret_file.unlink(missing_ok=True)
        return True

    def store(self, secret: str) -> None:
        if not self.kind.credentials:
            raise UserError(f"`{self.integration}` takes no token or key. Give it one in `env`.")
        # A terminal breaks a long token into lines, and copying keeps the breaks.
        secret = re.sub(r"\s*\n\s*", "", secret.strip())
        if not _SECRET.fullmatch(secret):
            raise UserError("That is no token or API key: expected one word of 16 or more letters.")
        self.kind.credential_variable(secret)  # Refuses one that the CLI cannot use.
        self._private_folder("")
        replace_file(self._secret_file, secret)

    def secrets(self, env: dict[str, str] | None = None, more: Iterable[str] = ()) -> set[str]:
        """Those in `env`, or else those that can be known without running a command."""
        env = env or self._known_environment()
        fetched = {n for n, value in self.settings.env.items() if isinstance(value, CommandOutput)}
        found = {env[name] for name in fetched & env.keys()}
        found.update(_secrets_in([env, self.login.accepted(), self.login.present()]), more)
        return set(filter(_SECRET.fullmatch, found))

    def _known_environment(self) -> dict[str, str]:
        """What the user listed, and the stored secret unless that holds a login already."""
        settings, kind = self.settings, self.kind
        env = {name: os.environ[name] for name in settings.pass_env if name in os.environ}
        env |= {name: value for name, value in settings.env.items() if isinstance(value, str)}
        listed = any(env.get(name) or settings.env.get(name) for name in kind.credentials)
        if kind.credentials and not listed and self._secret_file.is_file():
            secret = self._secret_file.read_text().strip()
            env[kind.credential_variable(secret)] = secret
        keys = json.loads(self._keys_file.read_text()) if self._keys_file.is_file() else {}
        return {**keys, **env}

    def _private_folder(self, name: str) -> Path:
        root = self.profile / profiles.LOGIN_FOLDER
        root.mkdir(mode=0o700, parents=True, exist_ok=True)
        create_file(root / ".gitignore", "*\n")  # A profile at a custom path may be committed.
        (root / name).mkdir(mode=0o700, exist_ok=True)
        return root / name

    @property
    def _secret_file(self) -> Path:
        return self.profile / profiles.LOGIN_FOLDER / "secret"

    @property
    def _keys_file(self) -> Path:
        return self.profile / profiles.LOGIN_FOLDER / "keys.json"


def _secrets_in(data: Any, depth: int = 0) -> Iterator[str]:
    if isinstance(data, list):
        data = dict(enumerate(data))
    if isinstance(data, dict) and depth < 6:
        for name, value in data.items():
            if not isinstance(value, str):
                yield from _secrets_in(value, depth + 1)
            elif _SECRET_NAME.search(str(name)):
                yield value


async def _output_of(name: str, command: list[str]) -> str:
    what = f"The command for the variable {name}"
    launch = Launch(tuple(command), {k: v for k, v in os.environ.items() if k.isidentifier()})
    try:
        ran = await run_to_end(launch, timeout=COMMAND_SECONDS)
    except TimeoutError:
        raise UserError(f"{what} did not end within {COMMAND_SECONDS} s.") from None
    except OSError as error:
        raise UserError(f"{what} cannot be run: {command[0]}: {error.strerror}.") from None
    if ran.returncode:
        complaint = ran.stderr.decode(errors="replace").strip()[-500:]
        raise UserError(f"{what} ended with status {ran.returncode}. {complaint}".strip())
    return ran.stdout.decode(errors="replace").strip()
