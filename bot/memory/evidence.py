"""Hands the runner what an operator said, with all that is not their own prose marked as quoted."""

import asyncio
import re

from crewline.bot.briefing.cleaner import clean
from crewline.bot.commands.layout import lay_out
from crewline.bot.commands.mail import find_mail
from crewline.bot.commands.order import Parts
from crewline.bot.github import Repository, Thread, User
from crewline.bot.memory.audiences import of_thread
from crewline.runner.masking import mask_secrets
from crewline.runner.memory.learning_commands import RecordEvidence

_TAGS = "(?:blockquote|details|pre)"
_ENCLOSED = re.compile(rf"(?<!`)<{_TAGS}[\s>](?:.*</{_TAGS}\s*>|.*)", re.IGNORECASE | re.DOTALL)


def marked(body: str, about: str = "") -> str:
    """Code blocks and an answered mail count as quoted too, as they hold others' text."""
    # Cleaning takes the tags away, and with them the only sign of whose words they hold.
    quoted = "\n".join([about, *map(clean, _ENCLOSED.findall(body))]).strip()
    lines = clean(_ENCLOSED.sub("\n\n", body)).split("\n")
    layout = lay_out(lines)
    mail = find_mail(lines, layout)
    prose = layout.prose - mail.added - mail.pasted
    own = [line if n in prose or not line.strip() else _quote(line) for n, line in enumerate(lines)]
    return "\n".join([*map(_quote, quoted.splitlines()), *own])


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
