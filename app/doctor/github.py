"""Checks of the GitHub App. They only read."""

import shlex
from collections.abc import AsyncIterator, Mapping

from crewline.app.config import Config
from crewline.app.doctor.findings import Finding, failed, passed
from crewline.app.home import Home
from crewline.app.setup.manifest import EVENTS, PERMISSIONS
from crewline.bot.github import App, GitHub, GitHubError, Json, Refused
from crewline.bot.settings import GitHubSettings
from crewline.runner.errors import UserError

LEVELS = ("none", "read", "write", "admin")
SET_UP = "Run `crewline start` (or `crewline link`, if it is running) and open the link."


async def check_github(home: Home, config: Config) -> list[Finding]:
    settings = config.github
    if settings is None and config.groups:
        return [passed("GitHub App", "None is set up. The groups in config.yaml need none.")]
    if settings is None:
        return [failed("GitHub App", "None is set up.", SET_UP)]
    findings = []
    try:
        async with GitHub.open(settings, home.keys) as github:
            findings.append(passed("Key", str(settings.private_key_path(home.keys))))
            async for finding in _Checks(home, config, settings, github).run():
                findings.append(finding)
    except UserError as error:
        key = shlex.quote(str(settings.private_key_path(home.keys)))
        findings.append(failed("Key", str(error), f"install -m 600 DOWNLOADED.pem {key}"))
    except GitHubError as error:
        fix = f"Check that this machine can reach {settings.rest_url}, then try again."
        findings.append(failed("GitHub", str(error), fix))
    return findings


class _Checks:
    def __init__(
        self, home: Home, config: Config, settings: GitHubSettings, github: GitHub
    ) -> None:
        self._home = home
        self._public_url = config.server.public_url
        self._settings = settings
        self._github = github

    async def run(self) -> AsyncIterator[Finding]:
        try:
            app = await self._github.identity()
        except Refused as error:
            yield self._clock()
            yield failed(
                "GitHub App",
                str(error),
                f"Check that `github.app_id` ({self._settings.app_id}) in {self._home.config_file}"
                " is the App's id, and that its settings page still lists this key.",
            )
            return
        yield self._clock()
        yield passed("GitHub App", f"{app.name}, at {app.html_url}")
        listing = self._github.pages("/app/installations", installation=None)
        installations = [each async for each in listing]
        active = [each for each in installations if not each.get("suspended_at")]
        repositories = [found for each in active for found in await self._repositories(each)]
        yield self._installations(app, installations, repositories)
        yield self._permissions(app, active)
        if self._public_url:
            yield await self._webhooks(app)
        yield self._operators()
        yield self._control(app, repositories)

    def _clock(self) -> Finding:
        clock = self._github.clock
        if clock.problem:
            return failed("Clock", clock.problem, "sudo timedatectl set-ntp true")
        return passed("Clock", f"Within {abs(clock.offset) + 1:.0f} s of GitHub's.")

    async def _repositories(self, installation: Json) -> list[Json]:
        listing = self._github.pages(
            "/installation/repositories", installation=installation["id"], key="repositories"
        )
        return [each async for each in listing]

    def _installations(self, app: App, found: list[Json], repositories: list[Json]) -> Finding:
        name = "Installations"
        for each in found:
            if each.get("suspended_at"):
                detail = f"The one on {_account(each)} is suspended."
                return failed(name, detail, f"Unsuspend it at {each['html_url']}")
        if not repositories:
            return failed(name, "The App has no repository.", f"Install it at {_install_url(app)}")
        count = "1 repository" if len(repositories) == 1 else f"{len(repositories)} repositories"
        return passed(name, f"{count}, of {', '.join(map(_account, found))}")

    def _permissions(self, app: App, installations: list[Json]) -> Finding:
        needed = PERMISSIONS | ({"members": "read"} if self._settings.operators.teams else {})
        for grant in self._settings.role_tokens.values():
            for name, level in grant.items():
                needed[name] = max(needed.get(name, "none"), level, key=LEVELS.index)
        if missing := _lacking(app.permissions, needed):
            fix = f"Grant that under Permissions & events, in the App's settings: {app.html_url}"
            return failed("Permissions", f"The App lacks {missing}.", fix)
        for each in installations:
            if missing := _lacking(each["permissions"], needed):
                detail = f"{_account(each)} has not yet approved {missing}."
                return failed("Permissions", detail, f"Accept the request at {each['html_url']}")
        return passed("Permissions", _lacking({}, needed))

    async def _webhooks(self, app: App) -> Finding:
        name, wanted = "Webhooks", f"{self._public_url}/webhook"
        secret = self._settings.webhook_secret_path(self._home.keys)
        if not secret.is_file() or not secret.read_bytes().strip():
            fix = f"Save the App's webhook secret in {secret}, with mode 0600."
            return failed(name, "There is no secret, so every delivery is refused.", fix)
        try:
            hook = await self._github.request("GET", "/app/hook/config", installation=None)
            url = hook.json().get("url")
        except Refused:
            url = None
        if url != wanted:
            fix = f"Set the webhook URL to {wanted} in the App's settings: {app.html_url}"
            return failed(name, f"GitHub delivers to {url or 'no address'}.", fix)
        if missing := [event for event in EVENTS if event not in app.events]:
            fix = f"Subscribe under Permissions & events, in the App's settings: {app.html_url}"
            return failed(name, f"The App is not sent these events: {', '.join(missing)}.", fix)
        return passed(name, f"GitHub delivers to {url}")

    def _operators(self) -> Finding:
        operators = self._settings.operators
        named = [f"user {id}" for id in operators.users]
        named += [f"team {team}" for team in operators.teams]
        if operators.permission:
            named.append(f"anyone with the {operators.permission} role")
        if named:
            return passed("Operators", ", ".join(named))
        return failed(
            "Operators",
            "There are none, so nobody can command the bot.",
            f"Add your numeric id (`gh api user --jq .id`) to `github.operators.users` in"
            f" {self._home.config_file}.",
        )

    def _control(self, app: App, repositories: list[Json]) -> Finding:
        name, wanted = "Control repository", self._settings.control_repository
        if wanted is None:
            return failed(name, "None is chosen.", SET_UP)
        found = next((r for r in repositories if r["full_name"].lower() == wanted.lower()), None)
        if found is None:
            return failed(name, f"The App cannot see {wanted}.", f"Add it at {_install_url(app)}")
        page = f"{self._settings.url}/{wanted}/settings"
        if not found["private"]:
            return failed(name, f"{wanted} is public.", f"Make it private at {page}")
        if found.get("archived"):
            return failed(name, f"{wanted} is archived.", f"Unarchive it at {page}")
        if not found.get("has_issues", True):
            return failed(name, f"{wanted} has its issues turned off.", f"Turn them on at {page}")
        return passed(name, f"{wanted} is private.")


def _lacking(granted: Mapping[str, str], needed: Mapping[str, str]) -> str:
    return ", ".join(
        f"{name}: {level}"
        for name, level in needed.items()
        if LEVELS.index(granted.get(name, "none")) < LEVELS.index(level)
    )


def _account(installation: Json) -> str:
    account = installation.get("account") or {}
    return str(account.get("login") or account.get("slug") or installation["id"])


def _install_url(app: App) -> str:
    return f"{app.html_url}/installations/new"
