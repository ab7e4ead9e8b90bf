"""All that a group needs, besides its files, in order to go on elsewhere."""

from dataclasses import dataclass, field

from crewline.runner.assignments import Choice
from crewline.runner.commands import SubmitTask
from crewline.runner.messages.timeline import Draft
from crewline.runner.values import Agent, Checkout, Task


@dataclass(frozen=True)
class Seat:
    """A member. Its successor has another id, unless `config.yaml` gives it one."""

    id: str
    name: str
    integration: str
    choice: Choice | None
    key: str | None
    """That it joined with."""
    keeps_running: bool
    is_stopped: bool


@dataclass(frozen=True)
class Head:
    title: str
    disposable: bool
    paused: bool
    ended_at: float | None
    last_number: int
    checkout: Checkout | None
    seats: tuple[Seat, ...]
    """The lead comes first."""


@dataclass(frozen=True)
class Past:
    entries: dict[str, list[str]] = field(default_factory=dict)
    """Of each member's brief."""


@dataclass(frozen=True)
class Merge:
    key: str | None
    text: str
    data: str


@dataclass(frozen=True)
class OpenTask:
    task: Task
    request: SubmitTask
    merges: tuple[Merge, ...]
    provisional: bool


@dataclass(frozen=True)
class Letter:
    """A message, and those who have yet to deal with it."""

    number: int
    draft: Draft
    to: tuple[str, ...]


@dataclass(frozen=True)
class Luggage:
    group: str
    head: Head
    past: Past = field(default_factory=Past)
    tasks: tuple[OpenTask, ...] = ()
    letters: tuple[Letter, ...] = ()
    parent: str | None = None
    standing: bool = False
    agents: tuple[Agent, ...] = ()
    """As they were last seen, for their usage and their progress."""


@dataclass(frozen=True)
class Repacking:
    """How a group's luggage differs from what the hub has of it."""

    group: str
    head: Head | None = None
    past: Past | None = None
    tasks: tuple[OpenTask, ...] = ()
    letters: tuple[Letter, ...] = ()
    waiting: tuple[int, ...] = ()
    """The numbers of all its letters. A task stays until the hub hears of its end."""
