"""Set-up as a dialogue, for a machine that no browser can reach.

The service takes each step, through the page's own routes. Every link here opens on any device.
"""

import sys
import termios
import time
from dataclasses import asdict
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urlsplit

import httpx
import typer
from pydantic import TypeAdapter

from crewline.app.cli.auth import auth
from crewline.app.cli.client import require_service
from crewline.app.cli.detach import start_detached
from crewline.app.cli.typed_input import without_echo
from crewline.app.home import Home
from crewline.app.lock import running
from crewline.app.setup import answers
from crewline.app.setup.manifest import prefilled_url
from crewline.app.setup.package_hosts import PackageHost
from crewline.app.setup.progress import (
    ABOUT_HOSTS,
    FIRST_COMMANDS,
    UNSANDBOXED,
    AgentFacts,
    Progress,
    StepName,
)
from crewline.app.terminal import inert
from crewline.runner.errors import UserError

TIMEOUT_SECONDS = 90
RING_CHECKS = 40
RING_PAUSE_SECONDS = 0.5


def run(home: Home) -> None:
    if not running(home):
        start_detached(home.create())
        _say("Crewline now runs in the background. `crewline stop` stops it.")
    Dialogue(home).hold()


class Dialogue:
    def __init__(self, home: Home) -> None:
        self._home = home
        self._said: set[StepName] = set()

    def hold(self) -> None:
        while (progress := self._look()).current:
            self._announce(progress)
            try:
                self._take_step(progress)
            except UserError as error:
                _say(str(error))
                _pause("Press Enter to try again")
        self._announce(progress)
        _say(f"Your crew is ready. Reply on {progress.test_issue} or on any issue:\n")
        for command, effect in FIRST_COMMANDS.items():
            print(f"  {command:45}{effect}")

    def _announce(self, progress: Progress) -> None:
        for step in progress.steps:
            if step.outcome is None:
                _say(f"{step.number}. {step.title}", bold=True)
                return
            if step.name not in self._said:
                self._said.add(step.name)
                _say(f"✓ {step.title}: {step.outcome}")

    def _take_step(self, progress: Progress) -> None:
        if progress.sandbox:
            _say(f"{progress.sandbox.cause}\n\nTo fix it:\n\n{progress.sandbox.fix}")
            self._offer_no_sandbox()
        elif progress.trouble:
            raise UserError(progress.trouble)
        elif progress.app is None:
            self._create_app()
        elif progress.current == "install":
            _say(
                f"Choose the repositories that agents may work on:\n\n  {progress.app.install_url}"
            )
            _pause("Press Enter once it is installed")
        elif progress.current == "operator":
            self._name_operator()
        elif progress.current == "control":
            _say(
                f"{progress.control_problem or 'It holds whatever is not for the public.'}\n\n"
                f"  Create a private one: {progress.app.new_repository_url}\n"
                f"  Give the App access:  {progress.app.install_url}"
            )
            self._choose_control(progress.private_repositories)
        elif progress.current == "login":
            self._log_in(progress.agent)
        elif progress.current == "hosts":
            self._choose_hosts(progress.package_hosts)
        else:
            self._ring()

    def _offer_no_sandbox(self) -> None:
        _say(f"Or do without. {UNSANDBOXED}")
        if _ask("Press Enter to check again, or type `none` to do without").lower() == "none":
            self._call("POST", "/sandbox", understood="yes")

    def _create_app(self) -> None:
        plan = answers.plan(
            {
                "github_url": _ask("GitHub's address", "github.com"),
                "organisation": _ask("Organisation that owns the repositories (empty: you do)"),
                "public_url": _ask("Public URL of this service, for webhooks (empty: poll)"),
            }
        )
        _say(
            "Unless you have an App already, open this on any device and create one. Then press"
            f" “Generate a private key” on its page.\n\n  {prefilled_url(plan)}"
        )
        fields = {name: value for name, value in asdict(plan).items() if value}
        while True:
            try:
                self._connect_app(fields)
            except UserError as error:
                _say(str(error))
                if not _confirm("Try again with the same App?", True):
                    return
            else:
                return

    def _connect_app(self, plan: dict[str, str]) -> None:
        typed = _ask("App ID (or the address that GitHub sent your browser to, if it did not load)")
        if "code=" in typed:
            query = dict(parse_qsl(urlsplit(typed).query))
            self._call("GET", "/created", code=query.get("code", ""), state=query.get("state", ""))
        else:
            app_id = str(answers.app_id(typed))
            self._call("POST", "/adopt", app_id=app_id, key=_read_key(), **plan)

    def _name_operator(self) -> None:
        account = self._call("POST", "/operator/find", login=_ask("Your GitHub username"))
        _say(f"  {account['name'] or account['login']}, {account['url']}, id {account['id']}")
        if _confirm("Is that you?", False):
            self._call("POST", "/operator", login=account["login"], id=str(account["id"]))

    def _choose_control(self, names: list[str]) -> None:
        numbered = {str(number): name for number, name in enumerate(names, 1)}
        listing = "\n".join(f"  {number}. {name}" for number, name in numbered.items())
        _say(listing or "The App sees no private repository yet.")
        if typed := _ask("Number or owner/name (empty: look again)"):
            self._call("POST", "/control", repository=numbered.get(typed, typed))

    def _log_in(self, agent: AgentFacts) -> None:
        _say(f"Crewline runs {', '.join(agent.choices)}.")
        if typed := _ask(f"Which CLI (empty: {agent.integration})"):
            self._call("POST", "/agent", integration=typed)
            agent = self._look().agent
        if agent.problem:
            raise UserError(agent.problem)
        if not agent.logged_in:
            pasted = not _confirm("Log in with a subscription (n: paste a key)?", True)
            auth(agent.integration, stdin=pasted)

    def _choose_hosts(self, found: list[PackageHost]) -> None:
        listing = "\n".join(f"  {each.host} for {', '.join(each.managers)}" for each in found)
        _say(f"{ABOUT_HOSTS}\n\n{listing or 'No package manager on this machine named a host.'}")
        chosen = [each.host for each in found] if found and _confirm("Allow them?", True) else []
        chosen.append(_ask("Other hosts to allow (empty: none)"))
        self._call("POST", "/hosts", host=" ".join(chosen))

    def _ring(self) -> None:
        _pause("Press Enter, and the bot opens an issue that mentions you")
        self._call("POST", "/ring")
        for _ in range(RING_CHECKS):
            if self._look().current != "ring":
                return
            time.sleep(RING_PAUSE_SECONDS)
        raise UserError("The issue has not appeared. Check that the repository has issues on.")

    def _look(self) -> Progress:
        answer = self._call("GET", "/")
        for error in answer["errors"]:
            _say(error)
        return TypeAdapter(Progress).validate_python(answer["progress"])

    def _call(self, method: str, path: str, /, **fields: str) -> Any:
        url = require_service(self._home).url
        try:
            response = httpx.request(
                method,
                f"{url}/setup{path}",
                params=fields if method == "GET" else None,
                data=fields if method == "POST" else None,
                headers={
                    "Authorization": f"Bearer {self._home.token()}",
                    "Accept": "application/json",
                },
                timeout=TIMEOUT_SECONDS,
                trust_env=False,
            )
        except httpx.HTTPError as error:
            raise UserError(f"Crewline did not answer at {url}: {error}") from None
        if response.is_error:
            raise UserError(response.json()["error"])
        return response.json()


def _read_key() -> str:
    """Reads a paste with the echo off, so that the key stays out of the scrollback."""
    with without_echo():
        _say("Paste the private key, or type its file's path, and press Enter. It stays hidden.")
        first = sys.stdin.readline().strip()
        if "-----BEGIN" in first:
            lines = [first]
            while lines[-1] and "-----END" not in lines[-1]:
                lines.append(sys.stdin.readline())
            return "\n".join(line.strip() for line in lines if line.strip())
    try:
        return Path(first.strip("'\"")).expanduser().read_text(errors="replace")
    except OSError as error:
        # Not quoted: it may be a line of the key.
        raise UserError(f"That is no key, and no file to read: {error.strerror}.") from None


def _say(text: str, *, bold: bool = False) -> None:
    typer.secho(f"\n{inert(text)}", bold=bold or None)


def _confirm(question: str, default: bool) -> bool:
    _drop_typed_ahead()
    return typer.confirm(f"\n{question}", default)


def _drop_typed_ahead() -> None:
    """The Enter that follows a paste must not answer the next question."""
    if sys.stdin.isatty():
        termios.tcflush(sys.stdin, termios.TCIFLUSH)


def _ask(question: str, default: str = "") -> str:
    _drop_typed_ahead()
    return str(typer.prompt(f"\n{question}", default, show_default=bool(default))).strip()


def _pause(invitation: str) -> None:
    _ask(invitation)
