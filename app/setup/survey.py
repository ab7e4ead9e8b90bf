"""Finding out what is really there, on this machine and on GitHub. No step is ever ticked off."""

import asyncio
import shlex
from typing import TYPE_CHECKING
from urllib.parse import urlencode

from crewline.app.home import Home
from crewline.app.service import Service
from crewline.app.setup.package_hosts import package_hosts
from crewline.app.setup.progress import AgentFacts, AppFacts, Progress
from crewline.bot.github import App, GitHubError, Refused, Repository
from crewline.bot.settings import GitHubSettings, OperatorSettings
from crewline.runner.logins import Account
from crewline.runner.programs import FIX
from crewline.runner.programs.pins import cli_pin, missing_notice
from crewline.runner.sandbox import sandbox_problem

if TYPE_CHECKING:
    from crewline.bot.service import Bot


async def survey(service: Service) -> Progress:
    progress = Progress(_agent(service), guarded=service.config.sandbox != "none")
    if (allowed := service.config.network.allow) is not None:
        progress.allowed_hosts = len(allowed)
    if progress.guarded:
        progress.sandbox = await asyncio.to_thread(sandbox_problem)
    if service.config.github and service.bot:
        try:
            await _ask_github(progress, service.config.github, service.bot)
        except GitHubError as error:
            progress.trouble = with_advice(error)
    if progress.current == "hosts":
        progress.package_hosts = await package_hosts()
    return progress


def with_advice(error: GitHubError) -> str:
    cause = str(error).rstrip(".")
    if isinstance(error, Refused):
        return (
            f"{cause}. Run `crewline doctor` to check the App's key and permissions. If the App was"
            " deleted, remove the `github` section from `config.yaml` to make a new one."
        )
    return f"{cause}. Check this machine's connection to GitHub, then try again."


def unfit_for_control(name: str, repository: Repository | None) -> str | None:
    if repository is None:
        return f"The App cannot see `{name}`. Give it access, or choose another repository."
    if not repository.private:
        return f"`{name}` is public, so anyone could read what goes there. Choose a private one."
    if repository.archived:
        return f"`{name}` is archived, so nothing can be written there. Choose another."
    return None


def _agent(service: Service) -> AgentFacts:
    name = service.config.defaults.integration
    account = Account.of(service.config, service.home.places, name)
    command = shlex.join(["crewline", "auth", name])
    if service.home != Home.default():
        command = f"CREWLINE_HOME={shlex.quote(str(service.home.root))} {command}"
    # The sandbox has a step of its own.
    problem = missing_notice(sandbox=False) or _missing_cli(account)
    return AgentFacts(name, command, account.logged_in(), problem, service.config.on_offer())


def _missing_cli(account: Account) -> str | None:
    if account.program():
        return None
    name, program = account.integration, account.command[0]
    install = f"Run `{FIX}`" if cli_pin(program) else f"Install {name} and start Crewline again"
    return (
        f"`{program}` is not on the service's PATH. {install}, or name the program in"
        f" `integrations.{name}.command` in `config.yaml`."
    )


async def _ask_github(progress: Progress, settings: GitHubSettings, bot: "Bot") -> None:
    app = await bot.github.identity()
    await bot.repositories.refresh()
    repositories = bot.repositories.all()
    progress.app = _app_facts(app, settings)
    progress.operators = _describe(settings.operators)
    progress.owner_operates = app.owner is not None and settings.operators == OperatorSettings(
        users=[app.owner.id]
    )
    progress.repositories = len(repositories)
    progress.private_repositories = sorted(
        (each.full_name for each in repositories if not unfit_for_control(each.full_name, each)),
        key=str.lower,
    )
    if name := settings.control_repository:
        control = bot.repositories.named(name)
        progress.control_problem = unfit_for_control(name, control)
        if control and not progress.control_problem:
            progress.control = control.full_name
            progress.test_issue = await _test_issue(bot, app, control)


def _app_facts(app: App, settings: GitHubSettings) -> AppFacts:
    owner = app.owner.login if app.owner else None
    query = {"name": "crewline-control", "visibility": "private", "owner": owner or ""}
    return AppFacts(
        name=app.name,
        owner=owner,
        install_url=f"{app.html_url}/installations/new",
        new_repository_url=f"{settings.url}/new?{urlencode(query)}",
    )


def _describe(operators: OperatorSettings) -> str | None:
    named = [f"the user with id {id}" for id in operators.users]
    named += [f"the team {team}" for team in operators.teams]
    if operators.permission:
        named.append(f"people with the {operators.permission} role")
    return " and ".join(named) or None


async def _test_issue(bot: "Bot", app: App, control: Repository) -> str | None:
    # Not at the top: it brings a Markdown parser, which would slow every start.
    from crewline.bot.commands.replies import TEST_TITLE

    page = await bot.github.page(
        f"{control.path}/issues",
        installation=control.installation,
        params={"creator": app.login, "state": "all"},
    )
    return next((each["html_url"] for each in page.items if each["title"] == TEST_TITLE), None)
