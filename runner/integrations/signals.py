"""What a CLI can tell the runner, in the runner's words. All of it is untrusted."""

import time
from collections.abc import Iterator
from typing import Any

from crewline.runner.lazy import dataclass
from crewline.runner.values import Cause, Usage


@dataclass(frozen=True)
class Ready:
    """The input box takes a paste."""


@dataclass(frozen=True)
class SessionNamed:
    session: str
    transcript: str | None = None
    """An absolute path inside the agent's home."""


@dataclass(frozen=True)
class Prompted:
    """A turn began, with our paste or with what a person typed."""

    prompt: str
    turn: str | None = None


@dataclass(frozen=True)
class Acted:
    """A tool ran, so the agent is alive and no dialog is open."""

    alone: bool = True
    """False if another call may still wait for its decision."""


@dataclass(frozen=True)
class Asked:
    """A dialog opened."""

    prompt: str


@dataclass(frozen=True)
class Requested:
    """A dialog opened, and a hook or plugin waits for a reply under the name of `ticket`."""

    ticket: str
    tool: str
    """Empty for a question."""
    text: str
    call: str = ""
    folder: str = ""
    options: tuple[str, ...] = ()


@dataclass(frozen=True)
class Replied:
    """The request with this ticket has its reply, or the call with this digest has run."""

    name: str


@dataclass(frozen=True)
class Answered:
    """The turn ended."""

    text: str
    jobs_running: bool = False


@dataclass(frozen=True)
class Failed:
    """The turn ended with no answer. One that names another `turn` than the current is stale."""

    cause: Cause
    detail: str = ""
    turn: str | None = None
    refills_box: bool = False


@dataclass(frozen=True)
class Spent:
    """One call of the model. It adds to the total, unless it repeats the last one's `call`."""

    usage: Usage
    call: str | None = None
    is_last: bool = False
    """It is known to hold the answer, so the turn's end is about to be heard."""


@dataclass(frozen=True)
class Billed:
    """The session's cost so far, in dollars. It may begin again at 0 with a new process."""

    total: float


@dataclass(frozen=True)
class Quota:
    """The share of the account's usage limit that is used, in the window that is fullest."""

    used: float
    resets_at: float


@dataclass(frozen=True)
class Took:
    """A hook handed the message with this tag to the model, in the middle of a turn."""

    tag: str


_OfTurns = Ready | SessionNamed | Prompted | Acted | Asked | Answered | Failed | Spent | Took
Signal = _OfTurns | Requested | Replied | Billed | Quota


def dig(data: Any, *path: str) -> Any:
    """The value at `path` in untrusted JSON, or None."""
    for key in path:
        data = data.get(key) if isinstance(data, dict) else None
    return data


def text_at(data: Any, *path: str) -> str:
    """The string at `path`, or an empty one. JSON allows lone surrogates; SQLite does not."""
    value = dig(data, *path)
    return value.encode(errors="replace").decode() if isinstance(value, str) else ""


def amount_at(data: Any, *path: str, below: float = 10**6) -> float | None:
    """The positive number at `path`. A CLI that knows no price reports 0."""
    value = dig(data, *path)
    return float(value) if type(value) in (int, float) and 0 < value < below else None


def quota_in(windows: Any, percent: str) -> Iterator[Quota]:
    """Of a mapping from each window's name to its `percent` and `resets_at`."""
    soon = time.time() + 32 * 86_400
    quotas = [
        ((amount_at(window, percent) or 0) / 100, reset)
        for window in (windows.values() if isinstance(windows, dict) else ())
        if (reset := amount_at(window, "resets_at", below=soon))
    ]
    if quotas:
        yield Quota(*max(quotas))


def count_at(data: Any, *path: str) -> int:
    """The number of tokens at `path`, or 0."""
    value = dig(data, *path)
    return value if type(value) is int and 0 <= value < 10**8 else 0
