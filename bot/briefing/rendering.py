"""Turns a discussion into the text that an agent reads. All of it passes the cleaner here."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

from jinja2 import StrictUndefined, Template
from jinja2.sandbox import SandboxedEnvironment

from crewline.bot.briefing.cleaner import clean, clean_code, clean_line
from crewline.bot.briefing.quoting import marked
from crewline.bot.briefing.remarks import Discussion, Remark
from crewline.bot.github import User, iso_time
from crewline.bot.intake import Happening, Kind

MAX_REMARK = 20_000
"""Characters of one comment. The rest of it is left out."""
MAX_DISCUSSION = 60_000
"""Characters of all comments. The opening post stays, and the oldest of the others go."""

_HEADING_COST = 100
_HUNK_LINES = 40


@dataclass(frozen=True)
class Setting:
    repository: str
    command: Happening
    is_operator: Callable[[User], bool]
    newer_commits: bool = False
    looked_up: bool = False
    """An agent asked for it, and no request follows."""


@dataclass(frozen=True)
class _Shown:
    kind: Kind
    author: str
    editors: list[str]
    time: str
    path: str
    line: int | None
    verdict: str | None
    quote: str | None
    cut: int


def render(template: str, discussion: Discussion, setting: Setting) -> str:
    opening = [remark for remark in discussion.remarks if remark.kind is Kind.ISSUE]
    others = [remark for remark in discussion.remarks if remark.kind is not Kind.ISSUE]
    shown: list[_Shown] = []
    room = MAX_DISCUSSION - sum(map(_cost, opening))
    while others and (room := room - _cost(others[-1])) >= 0:
        shown.append(_show(others.pop(), setting))
    shown += (_show(remark, setting) for remark in opening)
    command = setting.command
    hunk = clean_code(command.diff_hunk or "").splitlines()[-_HUNK_LINES:]
    return (
        compiled(template)
        .render(
            repository=setting.repository,
            number=command.thread.number,
            is_pull=discussion.is_pull,
            title=None if discussion.title is None else marked(clean_line(discussion.title)),
            remarks=[each for each in reversed(shown) if _says_something(each)],
            left_out=len(others),
            limit=MAX_DISCUSSION,
            path=clean_line(command.path or ""),
            line=command.line,
            hunk=marked("\n".join(hunk)[-MAX_REMARK:]),
            newer_commits=setting.newer_commits,
            looked_up=setting.looked_up,
        )
        .strip()
    )


@cache
def compiled(template: str) -> Template:
    environment = SandboxedEnvironment(trim_blocks=True, undefined=StrictUndefined)
    return environment.from_string(template)


def _cost(remark: Remark) -> int:
    # Counted before cleaning, so that the cap also bounds the work.
    return min(len(remark.body or ""), MAX_REMARK) + _HEADING_COST


def _says_something(shown: _Shown) -> bool:
    return shown.quote != "" or shown.verdict in ("approved", "changes_requested")


def _show(remark: Remark, setting: Setting) -> _Shown:
    def name(user: User | None) -> str:
        if user is None:
            return "an unknown account"
        return f"{user.login} (operator)" if setting.is_operator(user) else user.login

    # Cleaned before it is cut: half of a hidden span would count as visible text.
    text = clean(remark.body or "")
    author = name(remark.author)
    return _Shown(
        remark.kind,
        author,
        sorted(set(map(name, remark.editors)) - {author}),
        iso_time(remark.at),
        clean_line(remark.path or ""),
        remark.line,
        remark.verdict,
        None if remark.body is None else marked(text[:MAX_REMARK]),
        max(len(text) - MAX_REMARK, 0),
    )
