"""Tells the coordinator when someone mentions an operator."""

import re
from contextlib import suppress

from crewline.bot.briefing.cleaner import clean
from crewline.bot.commands.layout import lay_out
from crewline.bot.commands.order import Parts
from crewline.bot.commands.retrying import patiently
from crewline.bot.coordinator.notices import LONGEST_QUOTE, Notices, thread_name
from crewline.bot.github import Refused, Repository
from crewline.bot.intake import Happening

_MENTION = re.compile(r"(?<![\w`/@])@([\w-]+)(?![\w/-])")


class Mentions:
    def __init__(self, parts: Parts, notices: Notices) -> None:
        self._parts = parts
        self._notices = notices
        self._logins: dict[int, str] = {}

    async def overhear(self, text: Happening) -> None:
        """Once for each comment, however often it is edited or replayed."""
        parts = self._parts
        repository = parts.repositories.get(text.thread.repository)
        if not (parts.settings.coordinator.mentions and text.by_person and "@" in text.body):
            return
        if not (repository and text.author and await self._notices.listening()):
            return
        lines = re.split(r"\r\n?|\n", text.body)
        prose = "\n".join(lines[number] for number in lay_out(lines).prose)
        named = {login.lower() for login in _MENTION.findall(prose)} - {text.author.login.lower()}
        if not (named and (found := named & await self._operators(repository))):
            return
        headline = (
            f"`{text.author.login}` mentioned `{min(found)}` in {thread_name(parts, text.thread)}"
            f" ({text.url}):"
        )
        words = clean(text.body[: LONGEST_QUOTE * 2])
        async with parts.db.write() as tx:
            await self._notices.add(tx, f"mention:{text.subject}", headline, words, None)

    async def _operators(self, repository: Repository) -> set[str]:
        for id in set(self._parts.settings.operators.users) - self._logins.keys():
            with suppress(Refused):
                self._logins[id] = await self._login(repository, id)
        return set(self._logins.values())

    async def _login(self, repository: Repository, id: int) -> str:
        github = self._parts.github
        response = await patiently(
            lambda: github.request("GET", f"/user/{id}", installation=repository.installation)
        )
        return str(response.json()["login"]).lower()
