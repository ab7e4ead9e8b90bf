"""Hands the runner what an operator said, with all that is not their own prose marked as quoted."""

import asyncio
import re

from crewline.bot.briefing.cleaner import clean
from crewline.bot.commands.layout import lay_out
from crewline.bot.commands.order import Parts
from crewline.bot.github import Repository, Thread, User
from crewline.bot.memory.audiences import of_thread
from crewline.runner.masking import mask_secrets
from crewline.runner.memory.learning_commands import RecordEvidence


def marked(body: str, about: str = "") -> str:
    """Code blocks count as quoted too, since that is how people paste logs and others' text."""
    lines = re.split(r"\r\n?|\n", clean(body))
    prose = lay_out(lines).prose
    own = [line if n in prose or not line.strip() else _quote(line) for n, line in enumerate(lines)]
    return "\n".join([*map(_quote, about.splitlines()), *own])


async def record(
    parts: Parts,
    repository: Repository,
    thread: Thread,
    operator: User,
    body: str,
    *,
    about: str,
    url: str,
    key: str,
) -> None:
    """Only in a thread that the crew has been brought into."""
    if (binding := parts.threads.find(thread)) is None:
        return
    if audience := (await of_thread(parts, repository, thread, binding)).write:
        text = await asyncio.to_thread(marked, body, about) if body.strip() else ""
        text = mask_secrets(text, parts.publisher.filter.secrets())
        await parts.runner.execute(
            RecordEvidence(binding.own_group, audience, operator.login, True, text, url, key)
        )


def _quote(line: str) -> str:
    return line if line.startswith(">") else f"> {line}"
