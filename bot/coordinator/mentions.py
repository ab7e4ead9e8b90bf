"""Tells the coordinator when someone mentions an operator."""

import re

from crewline.bot.briefing.cleaner import clean
from crewline.bot.commands.layout import lay_out
from crewline.bot.commands.order import Parts
from crewline.bot.coordinator.notices import LONGEST_QUOTE, Notices, thread_name
from crewline.bot.intake import Happening

_MENTION = re.compile(r"(?<![\w`/@])@([\w-]+)(?![\w/-])")


class Mentions:
    def __init__(self, parts: Parts, notices: Notices) -> None:
        self._parts = parts
        self._notices = notices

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
        logins = await parts.operators.logins(repository) if named else []
        if not (found := named.intersection(map(str.lower, logins))):
            return
        headline = (
            f"`{text.author.login}` mentioned `{min(found)}` in {thread_name(parts, text.thread)}"
            f" ({text.url}):"
        )
        words = clean(text.body[: LONGEST_QUOTE * 2])
        async with parts.db.write() as tx:
            await self._notices.add(tx, f"mention:{text.subject}", headline, words, None)
