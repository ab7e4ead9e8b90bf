"""Offered tools as plain data, so that an agent's endpoint need not be where they are answered."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Protocol

from crewline.runner.offers import Answer, Asker, OfferedTool, Offers
from crewline.runner.values import Caller


@dataclass(frozen=True)
class Description:
    name: str
    help: str | None
    schema: dict[str, Any]
    read_only: bool


@dataclass(frozen=True)
class Listing:
    tools: tuple[Description, ...]
    withheld: frozenset[str]
    """Names that the asker may not use, even of the runner's own tools."""


class Toolbox(Protocol):
    def may_withhold(self, name: str) -> bool:
        """If not, a call to one of the runner's own tools needs no listing."""

    async def listing(self, asker: Asker) -> Listing: ...

    async def call(self, asker: Asker, name: str, arguments: Mapping[str, Any]) -> Answer | None:
        """None if the asker has no such tool."""


@dataclass(frozen=True)
class OfferedHere:
    """The `Toolbox` of this process's offers."""

    offers: Offers

    def may_withhold(self, name: str) -> bool:
        return name in self.offers.withholdable()

    async def listing(self, asker: Asker) -> Listing:
        return Listing(tuple(map(describe, self.offers.to(asker))), self.offers.withheld(asker))

    async def call(self, asker: Asker, name: str, arguments: Mapping[str, Any]) -> Answer | None:
        from crewline.runner.mcp.catalogue import offered_form

        if not (tool := next((each for each in self.offers.to(asker) if each.name == name), None)):
            return None
        # A form reads nothing of a caller but its group and agent.
        request, _ = offered_form(tool).read(arguments, Caller(asker.group, asker.agent, 0, 0))
        return await tool.reply(asker, request)


def describe(tool: OfferedTool) -> Description:
    from crewline.runner.mcp.catalogue import offered_form  # Not needed until an agent starts.

    return offered_form(tool).description
