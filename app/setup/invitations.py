"""The `state` that goes to GitHub with a manifest, and proves that an answer was asked for."""

import hashlib
import json
import secrets
import time
from dataclasses import asdict
from pathlib import Path

from crewline.app.home import Home
from crewline.app.setup.manifest import Plan
from crewline.runner.errors import UserError
from crewline.runner.files import replace_file

# Longer than GitHub's hour, which starts only when the browser posts the manifest.
LIFETIME_SECONDS = 24 * 3600


class Invitations:
    def __init__(self, home: Home) -> None:
        self._folder = home.state / "setup"

    def issue(self, plan: Plan) -> str:
        self._folder.mkdir(mode=0o700, exist_ok=True)
        state = secrets.token_urlsafe(24)
        replace_file(self._file(state), json.dumps(asdict(plan)))
        return state

    def plan(self, state: str) -> Plan:
        for file in self._folder.glob("*"):
            if time.time() - file.stat().st_mtime > LIFETIME_SECONDS:
                file.unlink()
        try:
            return Plan(**json.loads(self._file(state).read_text()))
        except FileNotFoundError:
            raise UserError(
                "That answer from GitHub has been used already, or belongs to no set-up that was"
                " started here. Nothing changed. Carry on from this step."
            ) from None

    def spend(self, state: str) -> None:
        self._file(state).unlink(missing_ok=True)

    def _file(self, state: str) -> Path:
        return self._folder / hashlib.sha256(state.encode()).hexdigest()
