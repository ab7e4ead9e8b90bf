"""Who may command the bot."""

import asyncio
import time
from contextlib import suppress
from urllib.parse import quote

from crewline.bot.commands.retrying import patiently, pause_after
from crewline.bot.github import GitHub, Json, Refused, Repository, User
from crewline.bot.settings import OperatorSettings

_ROLES = ["write", "maintain", "admin"]
_REMEMBER_SECONDS = 60
_RETRIES_WHEN_REFUSED = 6


class Operators:
    def __init__(self, settings: OperatorSettings, github: GitHub) -> None:
        self._settings = settings
        self._github = github
        self._confirmed: dict[tuple[int, int], float] = {}
        self._logins: dict[int, str] = {}

    def could_include(self, user: User) -> bool:
        settings = self._settings
        opted_in = bool(settings.teams or settings.permission)
        return not user.is_bot and (user.id in settings.users or opted_in)

    def known(self, repository: Repository, user: User) -> bool:
        """Without asking GitHub: listed by id, or confirmed the last time that it was asked."""
        listed = user.id in self._settings.users
        return not user.is_bot and (listed or (repository.id, user.id) in self._confirmed)

    async def include(self, repository: Repository, user: User | None) -> bool:
        """Raises `Refused` if GitHub will not say. A failed look-up is never a no."""
        if user is None or not self.could_include(user):
            return False
        key = repository.id, user.id
        if user.id in self._settings.users or time.monotonic() < self._confirmed.get(key, 0):
            return True
        if await self._has_role(repository, user) or await self._is_in_team(repository, user):
            self._confirmed[key] = time.monotonic() + _REMEMBER_SECONDS
            return True
        self._confirmed.pop(key, None)
        return False

    async def logins(self, repository: Repository) -> list[str]:
        """Of those who are listed by id, and still have an account."""
        for id in self._settings.users:
            if id not in self._logins:
                with suppress(Refused):
                    self._logins[id] = (await self._get(repository, f"/user/{id}"))["login"]
        return list(self._logins.values())

    async def _has_role(self, repository: Repository, user: User) -> bool:
        if not (least := self._settings.permission):
            return False
        path = f"{repository.path}/collaborators/{quote(user.login, safe='')}/permission"
        rights = await self._look_up(repository, path)
        # The login may have passed to someone else since the comment was written.
        if not rights or (rights.get("user") or {}).get("id") != user.id:
            return False
        # `permission` shows maintain as write, and `role_name` may name a custom role.
        enough = _ROLES[_ROLES.index(least) :]
        return rights["permission"] in enough or rights.get("role_name") in enough

    async def _is_in_team(self, repository: Repository, user: User) -> bool:
        for team in self._settings.teams:
            organisation, slug = team.split("/")
            path = f"/orgs/{organisation}/teams/{slug}/memberships/{quote(user.login, safe='')}"
            membership = await self._look_up(repository, path)
            if membership and membership["state"] == "active":
                return True
        return False

    async def _look_up(self, repository: Repository, path: str) -> Json | None:
        refusals = 0
        while True:
            try:
                return await self._get(repository, path)
            except Refused as error:
                if error.status == 404:
                    return None
                # A missing App permission does not mend itself, and the thread waits meanwhile.
                if refusals == _RETRIES_WHEN_REFUSED:
                    raise
                await asyncio.sleep(pause_after(refusals))
                refusals += 1

    async def _get(self, repository: Repository, path: str) -> Json:
        response = await patiently(
            lambda: self._github.request("GET", path, installation=repository.installation)
        )
        found: Json = response.json()
        return found
