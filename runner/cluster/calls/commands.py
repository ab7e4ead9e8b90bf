"""What passes between the two sides."""

from dataclasses import field
from typing import Any

from crewline.runner.commands import Command
from crewline.runner.lazy import dataclass
from crewline.runner.mcp.toolbox import Description, Listing
from crewline.runner.offers import Answer, Asker, Reach
from crewline.runner.owners import Dropped, Preparation, Revised


@dataclass(frozen=True)
class KnownRepository:
    name: str
    public: bool


@dataclass(frozen=True)
class Announce(Command[None]):
    """What a runner must know without asking. It keeps the latest on disk."""

    owners: dict[str, bool] = field(default_factory=dict)
    """Those that are being served, and whether each has a preparer."""
    tools: tuple[tuple[Description, Reach], ...] = ()
    """All that are offered to anyone."""
    withholdable: frozenset[str] = frozenset()
    withheld_by_owner: dict[str, frozenset[str]] = field(default_factory=dict)
    repositories: dict[str, KnownRepository] = field(default_factory=dict)
    """Those of its own groups, by key."""


@dataclass(frozen=True)
class Context:
    text: str
    repositories: dict[str, KnownRepository]
    """Since the task's may be new to the runner."""


@dataclass(frozen=True)
class AskContext(Command[Context]):
    task_key: str
    after: str | None


@dataclass(frozen=True)
class Prepare(Command[Revised | Dropped | None]):
    """Answers with None if the task's owner has no preparer now."""

    given: Preparation


@dataclass(frozen=True)
class ListTools(Command[Listing]):
    asker: Asker


@dataclass(frozen=True)
class CallTool(Command[Answer | None]):
    asker: Asker
    name: str
    arguments: dict[str, Any]
