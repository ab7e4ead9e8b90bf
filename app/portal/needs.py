"""What waits for a person."""

from collections.abc import Sequence
from dataclasses import dataclass

from crewline.runner.decisions.values import Decision
from crewline.runner.values import Agent, Group

_HEADLINES = {
    "question": "asks",
    "plan": "has a plan",
    "limit": "is on hold",
    "budget": "has reached a budget",
    "consent": "needs your consent",
    "network": "wants to connect to",
}


@dataclass(frozen=True)
class Need:
    id: str
    group: str
    group_title: str
    headline: str
    agent: Agent | None = None
    decision: Decision | None = None
    is_lost: bool = False

    @property
    def lacks_login(self) -> bool:
        return bool(self.agent and (self.agent.attention or "").startswith("needs a login"))


def needs_of(groups: Sequence[Group], decisions: Sequence[Decision]) -> list[Need]:
    """Decisions, oldest first, and then the trouble that no decision speaks of."""
    titles = {group.id: group.title for group in groups}
    agents = {agent.id: agent for group in groups for agent in group.agents}
    found = [
        Need(
            f"decision-{each.number}",
            each.shown_with,
            titles.get(each.shown_with, each.shown_with),
            _HEADLINES.get(each.kind, f"wants to use {each.tool}"),
            agents.get(each.agent),
            each,
        )
        for each in decisions
    ]
    asking = {decision.agent for decision in decisions}
    for group in groups:
        if group.absence == "lost" and group.open_tasks:
            found.append(
                Need(
                    f"lost-{group.id}", group.id, group.title, "are on a lost runner", is_lost=True
                )
            )
        if group.paused:
            found.append(Need(f"group-{group.id}", group.id, group.title, "are paused"))
        found += [
            Need(f"agent-{agent.id}", group.id, group.title, "needs a look", agent)
            for agent in group.agents
            if agent.attention and agent.id not in asking
        ]
    return found
