"""The places where a feature can put a link to itself."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from types import ModuleType

from crewline.runner.values import Group


@dataclass(frozen=True)
class Link:
    label: str
    endpoint: str
    order: int
    shown: Callable[[Group], bool] = lambda group: True
    """For a tab: whether this group has it."""
    is_for_hubs: bool = False
    """For a section: only the hub of a cluster has it."""


@dataclass(frozen=True)
class Navigation:
    sections: list[Link]
    """`SECTIONS`, in the rail. Their endpoints take no argument."""
    tabs: list[Link]
    """`TABS`, on a group's page. Their endpoints take `group`."""
    agent_links: list[Link]
    """`AGENT_LINKS`, beside each agent. Their endpoints take `group` and `agent`."""
    task_links: list[Link]
    """`TASK_LINKS`. A task's title leads to the first, whose endpoint takes `task`."""

    @classmethod
    def of(cls, features: Sequence[ModuleType]) -> "Navigation":
        def gathered(name: str) -> list[Link]:
            links = [link for feature in features for link in getattr(feature, name, ())]
            return sorted(links, key=lambda link: link.order)

        return cls(*map(gathered, ("SECTIONS", "TABS", "AGENT_LINKS", "TASK_LINKS")))
