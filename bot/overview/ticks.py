"""The ticks in a body's edit history. No I/O."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from crewline.bot.briefing.revisions import Revision
from crewline.bot.decisions.ticks import ticked
from crewline.bot.github import User
from crewline.bot.publish import boxes


@dataclass(frozen=True)
class Tick:
    by: User
    at: float
    command: str
    repeat: int
    """Tells it from the same tick earlier in the same second."""


def ticks_in(history: Sequence[Revision], own_login: str) -> Iterator[Tick]:
    """A tick counts only on a text that the bot wrote, with nothing else changed."""
    ours: list[str] = []
    before, last_by_person = set[str](), set[str]()
    is_known = True
    repeats = Counter[tuple[int, float, str]]()
    for revision in history:
        editor, body = revision.editor, revision.body
        if editor and editor.login == own_login:
            ours += filter(None, [body])
            before, is_known = set(), True
        elif body is None:
            is_known = False  # It may have held the tick that the next edit shows.
        else:
            now = set(boxes.commands(body, ticked=True))
            new = now - before
            if len(new) > 1:  # A page that was left open still shows its last tick.
                new -= last_by_person
            if len(new) == 1 and editor and is_known and _is_ours(ours, body):
                repeats[same := (editor.id, revision.at, min(new))] += 1
                yield Tick(editor, revision.at, min(new), repeats[same])
            before, last_by_person, is_known = now, now, True


def _is_ours(ours: Sequence[str], body: str) -> bool:
    """A phone may tick on an older text than the newest."""
    return any(ticked(text, len(boxes.commands(text)), body) for text in reversed(ours))
