"""Each integration's program, environment and login."""

import os
import re
import shutil
from pathlib import Path

from crewline.runner.errors import NotFound, UserError
from crewline.runner.files import replace_file
from crewline.runner.integrations import KINDS
from crewline.runner.integrations.base import Integration
from crewline.runner.places import Places
from crewline.runner.sandbox import Confinement, Launch, Sandbox
from crewline.runner.settings import IntegrationSettings, RunnerSettings

_SECRET = re.compile(r"[!-~]{16,4096}")
_SECRET_NAME = re.compile(r"KEY|TOKEN|SECRET|PASSW|CREDENTIAL|AUTH", re.IGNORECASE)
_FOR_THE_BROWSER = ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER", "HTTPS_PROXY", "https_proxy", "TERM")


class Logins:
    def __init__(self, settings: RunnerSettings, places: Places) -> None:
        self._settings = settings
        self._places = places

    def names(self) -> list[str]:
        return list(
            dict.fromkeys([self._settings.defaults.integration, *self._settings.integrations])
        )

    def settings(self, name: str) -> IntegrationSettings:
        return self._settings.integrations.get(name) or IntegrationSettings()

    def kind(self, name: str) -> Integration:
        if name not in KINDS:
            raise NotFound(f"There is no integration `{name}`. Choose from: {', '.join(KINDS)}.")
        return KINDS[name]

    def command(self, name: str) -> tuple[str, ...]:
        program, *arguments = self.settings(name).command or [self.kind(name).program]
        return (str(Path(program).expanduser()) if program[:1] == "~" else program, *arguments)

    def program(self, name: str) -> Path | None:
        found = shutil.which(self.command(name)[0])
        return Path(found) if found else None

    def environment(self, name: str) -> dict[str, str]:
        """What the user listed, and the stored login unless that holds one already."""
        settings, kind = self.settings(name), self.kind(name)
        env = {key: os.environ[key] for key in settings.pass_env if key in os.environ}
        env |= settings.env
        stored = self._secret_file(name)
        if stored.is_file() and not any(map(env.get, kind.credentials)):
            secret = stored.read_text().strip()
            env[kind.credential_variable(secret)] = secret
        return env

    def logged_in(self, name: str) -> bool:
        return any(map(self.environment(name).get, self.kind(name).credentials))

    def login_command(self, name: str) -> Launch:
        """The CLI's own login, in a home that is neither the user's nor an agent's."""
        home = self._places.logins / name / "home"
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        env = {key: os.environ[key] for key in _FOR_THE_BROWSER if key in os.environ}
        argv = (*self.command(name), *self.kind(name).login_arguments)
        return Sandbox(False, ()).launch(argv, Confinement(home, home, env=env))

    def store(self, name: str, secret: str) -> None:
        self.kind(name)
        # A terminal breaks a long token into lines, and copying keeps the breaks.
        secret = re.sub(r"\s*\n\s*", "", secret.strip())
        if not _SECRET.fullmatch(secret):
            raise UserError(
                "That is no token or API key: expected one word of 16 characters or more."
            )
        self._secret_file(name).parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        replace_file(self._secret_file(name), secret)

    def secrets(self) -> frozenset[str]:
        return frozenset(
            value
            for name in self.names()
            for key, value in self.environment(name).items()
            if _SECRET_NAME.search(key) and _SECRET.fullmatch(value)
        )

    def _secret_file(self, name: str) -> Path:
        return self._places.logins / name / "secret"
