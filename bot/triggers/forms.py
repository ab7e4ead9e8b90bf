"""Reads an issue that was filed from one of Crewline's forms. No I/O.

GitHub writes each field as `### Label` and its value, with no ids, and a value can hold `###`. So
the fields that choose something come first and take one line, and only that opening run is read.
"""

import re
from dataclasses import dataclass

from crewline.bot.commands.parsing import PREFIX, Call

START, ROLE, TARGET, TEAM, REPOSITORY = _CHOICES = "Start", "Role", "Target", "Team", "Repository"
LATER = "Later, when I give a command"

_EMPTY = ("", "_No response_", "None")
_FIELD = re.compile(rf"\s*### ({'|'.join(_CHOICES)}) *(?:\n\s*(?!###)(\S.*)|(?=\n)|\Z)")
_ON = re.compile(r"\s+on\s+", re.IGNORECASE)
_UNANSWERED = re.compile(r"^### .*\n+_No response_ *(?:\n+(?=### )|\s*\Z)", re.MULTILINE)


@dataclass(frozen=True)
class Filed:
    role: str | None
    target: str | None
    team: tuple[str, ...]
    """Each is `<role>` or `<role> on <target>`."""
    request: str
    """The command in Start and the other fields, as a comment. Empty if it starts later."""
    repository: str | None = None

    @property
    def set_up(self) -> tuple[Call, ...]:
        """Built, not parsed: a name that is gone has to fail, and never pass for a request."""
        calls = [_call("add", *_ON.split(member, maxsplit=1)) for member in self.team]
        if self.role:
            calls.insert(0, _call("lead", self.role, self.target))
        elif self.target:
            calls.insert(0, Call("use", args={"target": self.target}))
        return tuple(calls)


def read_form(body: str) -> Filed | None:
    body = body.replace("\r\n", "\n")
    chosen: dict[str, str] = {}
    end = 0
    while (field := _FIELD.match(body, end)) and field[1] not in chosen:
        value, end = (field[2] or "").strip(), field.end()
        chosen[field[1]] = "" if value in _EMPTY else value
    start = chosen.get(START, "")
    if start != LATER and not start.startswith(f"{PREFIX} "):
        return None
    team = tuple(filter(None, map(str.strip, chosen.get(TEAM, "").split(","))))
    request = f"{start}\n\n{_UNANSWERED.sub('', body[end:]).strip()}"
    return Filed(
        chosen.get(ROLE) or None,
        chosen.get(TARGET) or None,
        team,
        "" if start == LATER else request,
        chosen.get(REPOSITORY) or None,
    )


def first_answer(request: str) -> str:
    """The first text field of a form's request, without its label."""
    return request.partition("\n### ")[2].partition("\n")[2].partition("\n### ")[0].strip()


def _call(verb: str, role: str, target: str | None = None) -> Call:
    return Call(verb, args={"role": role.lower()} | ({"target": target} if target else {}))
