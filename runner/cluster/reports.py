"""What a joined machine tells the hub about itself and its groups."""

from dataclasses import dataclass
from typing import Annotated

from pydantic import Field

from crewline.runner.cluster.moving.luggage import Repacking
from crewline.runner.commands import Command
from crewline.runner.decisions.values import Decision
from crewline.runner.messages.values import Unread
from crewline.runner.values import Agent, Group

MOST_EVENTS = 200
"""In one report, which holds at most as many views."""

_Folder = Annotated[str, Field(max_length=1024, pattern=r"^/[^\x00]+$")]


@dataclass(frozen=True)
class Profile:
    """What a machine has to offer."""

    labels: tuple[str, ...] = ()
    capacity: int = 0
    integrations: tuple[str, ...] = ()
    logins: tuple[str, ...] = ()
    folders: Annotated[tuple[_Folder, ...], Field(max_length=8)] = ()
    """Where it keeps things, which the hub takes out of what it posts."""


@dataclass(frozen=True)
class View:
    """All that lists show of one group."""

    group: Group
    is_over: bool = False
    past_agents: tuple[Agent, ...] = ()
    decisions: tuple[Decision, ...] = ()
    """The open ones that arose in this very group."""
    unread: Unread | None = None


@dataclass(frozen=True)
class Entry:
    number: int
    kind: str
    data: str


@dataclass(frozen=True)
class Report(Command[int]):
    """A stretch of a machine's journal. The answer is how far the hub now has it."""

    after: int = -1
    """Unless this is how far the hub had it, the report is passed over. A greeting has none."""
    through: int = 0
    events: tuple[Entry, ...] = ()
    views: tuple[View, ...] = ()
    """Of the groups that the events are about, and no older than those."""
    removed: tuple[str, ...] = ()
    """Standing groups that it no longer has."""
    service_decisions: tuple[Decision, ...] | None = None
    profile: Profile | None = None
    """The last two are None if they have not changed."""
    luggage: tuple[Repacking, ...] = ()
