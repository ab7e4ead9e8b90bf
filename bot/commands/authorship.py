"""Which lines of an edited text an operator wrote.

Any writer can edit any comment. An operator who later ticks a box or mends a word there does not
thereby adopt what the other person wrote.
"""

import re
from collections.abc import Callable, Iterable
from difflib import get_close_matches

from crewline.bot.briefing.cleaner import clean_line
from crewline.bot.briefing.revisions import fetch_revisions
from crewline.bot.commands.operators import Operators
from crewline.bot.commands.parsing import may_hold_command
from crewline.bot.commands.retrying import patiently
from crewline.bot.github import GitHub, Repository
from crewline.bot.intake import Happening

_TICK = re.compile(r"\[x\]")
_COMPARED = 200
_MOST_FOREIGN_COMMANDS = 20


async def foreign_texts(
    github: GitHub, operators: Operators, repository: Repository, text: Happening
) -> list[str] | None:
    """The earlier revisions that are not by operators. None if the history cannot tell."""
    histories = await patiently(
        lambda: fetch_revisions(github, repository.installation, [text.node_id])
    )
    history = histories.get(text.node_id, [])
    words = text.body.split()
    matches = [n for n, each in enumerate(history) if each.body and each.body.split() == words]
    if not matches or not await operators.include(repository, history[matches[-1]].editor):
        return None
    foreign = []
    for revision in history[: matches[-1]]:
        if not await operators.include(repository, revision.editor):
            if revision.body is None:
                return None
            foreign.append(revision.body)
    return foreign


def own_lines(foreign: Iterable[str], slug: str | None) -> Callable[[str], bool]:
    """A line is the operator's unless someone else wrote it, or a command much like it."""
    lines = {_essence(line) for body in foreign for line in re.split(r"[\r\n]", body)} - {""}
    commands = [line for line in lines if may_hold_command(line, slug)]

    def is_own(line: str) -> bool:
        essence = _essence(line)
        if essence in lines:
            return False
        if not may_hold_command(line, slug):
            return True
        if len(commands) > _MOST_FOREIGN_COMMANDS or any(essence in each for each in commands):
            return False
        return not get_close_matches(_gist(essence), map(_gist, commands), 1)

    return is_own


def _essence(line: str) -> str:
    return _TICK.sub("[ ]", clean_line(line).casefold())


def _gist(command: str) -> str:
    """Without the first word, which all commands share."""
    return command.partition(" ")[2][:_COMPARED]
