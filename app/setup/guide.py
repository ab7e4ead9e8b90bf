"""What each step of set-up does to the running service."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from crewline.app.config import load_config
from crewline.app.config_edit import edit_config
from crewline.app.logins import store_login
from crewline.app.service import Service
from crewline.app.setup import answers
from crewline.app.setup.progress import Account
from crewline.app.setup.registration import Registration
from crewline.app.setup.survey import unfit_for_control
from crewline.bot.github import Refused, Repository
from crewline.runner.errors import UserError
from crewline.runner.names import unknown

if TYPE_CHECKING:
    from crewline.bot.service import Bot


class Guide:
    """Each method raises `UserError` or `GitHubError`. Call one at a time: some reopen the bot."""

    def __init__(self, service: Service) -> None:
        self._service = service
        self.registration = Registration(service.home)

    async def catch_up(self) -> None:
        """Finish an interrupted registration, and follow edits that were made by hand."""
        service = self._service
        try:
            await self.registration.complete()
        finally:
            config = load_config(service.home)
            if config != service.config or (config.github and service.bot is None):
                await service.reload()

    async def give_up_sandbox(self) -> None:
        await self._edit(lambda config: config.update(sandbox="none"))

    async def find_operator(self, typed: str) -> Account:
        login, bot = answers.login(typed, "a user"), self._bot
        # An App cannot look people up until it is installed somewhere.
        await bot.repositories.refresh()
        if not (repositories := bot.repositories.all()):
            raise UserError("Install the App on a repository first.")
        try:
            response = await bot.github.request(
                "GET", f"/users/{login}", installation=repositories[0].installation
            )
        except Refused as error:
            if error.status != 404:
                raise
            raise UserError(f"GitHub has no user named `{login}`. Check the spelling.") from None
        user = response.json()
        if user["type"] != "User":
            raise UserError(f"`{login}` is not a person. Give the username that you sign in with.")
        return Account(user["id"], user["login"], user.get("name"), user["html_url"])

    async def confirm_operator(self, login: str, shown_id: str) -> None:
        account = await self.find_operator(login)
        if str(account.id) != shown_id:
            raise UserError(f"`{account.login}` now names another account. Look it up again.")

        def add(config: dict[str, Any]) -> None:
            github = config.setdefault("github", {})
            operators = github["operators"] = github.get("operators") or {}
            users = operators["users"] = operators.get("users") or []
            if account.id not in users:
                users.append(account.id)

        await self._edit(add)

    async def choose_control(self, name: str) -> None:
        chosen = (await self._control(name.strip())).full_name
        await self._edit(
            lambda config: config.setdefault("github", {}).update(control_repository=chosen)
        )

    async def choose_agent(self, name: str) -> None:
        if name not in (choices := self._service.config.on_offer()):
            raise unknown("CLI", name, choices)

        def choose(config: dict[str, Any]) -> None:
            defaults = config["defaults"] = config.get("defaults") or {}
            defaults["integration"] = name

        await self._edit(choose)

    async def log_in(self, secret: str) -> None:
        await store_login(self._service, self._service.config.defaults.integration, secret)

    async def allow_hosts(self, hosts: list[str]) -> None:
        def add(config: dict[str, Any]) -> None:
            network = config.setdefault("network", {})
            network["allow"] = list(dict.fromkeys([*(network.get("allow") or ()), *hosts]))

        await self._edit(add)

    async def ring(self) -> None:
        settings = self._service.config.github
        if settings is None or settings.control_repository is None:
            raise UserError("Choose a control repository first.")
        await self._bot.ring(await self._control(settings.control_repository))

    @property
    def _bot(self) -> "Bot":
        if self._service.bot is None:
            raise UserError("Create the GitHub App first.")
        return self._service.bot

    async def _control(self, name: str) -> Repository:
        await self._bot.repositories.refresh()
        repository = self._bot.repositories.named(name)
        if (problem := unfit_for_control(name, repository)) or repository is None:
            raise UserError(problem)
        return repository

    async def _edit(self, change: Callable[[dict[str, Any]], None]) -> None:
        edit_config(self._service.home, change)
        await self._service.reload()
