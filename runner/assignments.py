"""What the settings make of one agent. Pure."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TypeVar

from crewline.runner.errors import UserError
from crewline.runner.names import unknown
from crewline.runner.roles import role_named
from crewline.runner.settings import AgentSettings, GroupSettings, RoleSettings, RunnerSettings
from crewline.runner.subtasks.rights import narrowed
from crewline.runner.values import Role

Value = TypeVar("Value")

# A model's own name may hold a colon, as in `llama3:8b`, so only these count as an effort.
_EFFORTS = "off|none|minimal|low|medium|high|xhigh|max"
_TARGET = re.compile(rf"([\w-]+)(?:/(\w[\w./:@\[\]-]{{0,199}}?)(?::({_EFFORTS}))?)?", re.ASCII)


@dataclass(frozen=True)
class Choice:
    """What a person picked for an agent, outside `config.yaml`."""

    role: str | None = None
    model: str | None = None
    effort: str | None = None
    instead_of: str | None = None
    """The integration that `config.yaml` gave a declared agent which was moved to another."""
    above: tuple[str | None, ...] = ()
    """For a subtask's agent, its ancestors' roles. It has no right that one of them lacks."""
    read_only: bool = False
    """It is a subtask of a plan."""


@dataclass(frozen=True)
class Target:
    """What a run is started on."""

    integration: str
    model: str | None = None
    effort: str | None = None


def parse_target(text: str | None) -> tuple[str | None, Choice]:
    """The integration that it names, and the rest."""
    if text is None:
        return None, Choice()
    if not (target := _TARGET.fullmatch(text)):
        raise UserError("A target is `integration[/model[:effort]]`, such as `codex`.")
    return target[1], Choice(model=target[2], effort=target[3])


@dataclass(frozen=True)
class Assignment:
    integration: str
    role_id: str | None
    role: RoleSettings
    model: str | None
    effort: str | None
    time_limit: float
    instructions: tuple[str, ...]
    """Global, group, role, agent."""
    folder: str | None
    own_workspace: bool
    joined: bool = False
    """It was added to a thread's group, so it is not alone there."""
    is_subtask: bool = False
    sources: Mapping[str, str] = field(default_factory=dict)
    """Where its integration, model, effort and time limit come from."""

    @property
    def target(self) -> Target:
        return Target(self.integration, self.model, self.effort)

    def role_view(self) -> Role | None:
        if self.role_id is None:
            return None
        role = self.role
        short_name = role.short_name or self.role_id
        return Role(self.role_id, short_name, role.description, role.icon, role.colour)


def assign(
    settings: RunnerSettings,
    group_id: str,
    agent_id: str,
    integration: str | None = None,
    choice: Choice | None = None,
) -> Assignment:
    """`integration` and `choice` are those of an undeclared agent, or of one that was moved."""
    choice = choice or Choice()
    group = settings.groups.get(group_id) or GroupSettings()
    declared = (agent for agent in group.agents if agent.id == agent_id)
    agent = next(declared, None) or AgentSettings(id="undeclared", integration=integration)
    moved = choice.instead_of is not None and integration not in (None, choice.instead_of)
    role_id = agent.role or choice.role or settings.defaults.role
    role = _role(settings, role_id)
    if above := [_role(settings, each) for each in choice.above]:
        sandboxed = settings.sandbox != "none"
        role = narrowed(role, above, read_only=choice.read_only, sandboxed=sandboxed)
    of_role, defaults, sources = f"roles.{role_id}", settings.defaults, {}

    def first(setting: str, *candidates: tuple[str, Value | None]) -> Value | None:
        for place, value in candidates:
            if value:
                sources[setting] = f"{place}.{setting}" if place else "request"
                return value
        sources[setting] = "the CLI"
        return None

    usual = role.integration or defaults.integration
    name = first(
        "integration",
        ("", integration if moved else agent.integration),
        *((of_role, role.integration), ("defaults", usual)),
    )
    minutes = first(
        "timeout_minutes", (of_role, role.timeout_minutes), ("defaults", defaults.timeout_minutes)
    )
    assert name
    assert minutes
    configured, of_cli = settings.integration(name), f"integrations.{name}"
    # A role's model names one CLI's model, so it does not follow an agent to another.
    fits = name == usual or (role.integration is None and agent in group.agents)
    fit = role if fits and not moved else RoleSettings()
    return Assignment(
        integration=name,
        role_id=role_id,
        role=role,
        model=first("model", ("", choice.model), (of_role, fit.model), (of_cli, configured.model)),
        effort=first(
            "effort", ("", choice.effort), (of_role, fit.effort), (of_cli, configured.effort)
        ),
        time_limit=minutes * 60,
        sources=sources,
        instructions=(
            *settings.instructions,
            *group.instructions,
            *role.instructions,
            *agent.instructions,
        ),
        folder=group.folder,
        own_workspace=agent.workspace == "own",
        joined=choice.role is not None and not above,
        is_subtask=bool(above),
    )


_NO_ROLE = RoleSettings()


def _role(settings: RunnerSettings, role: str | None) -> RoleSettings:
    if not role:
        return _NO_ROLE
    if found := role_named(role, settings.roles.get(role)):
        return found
    raise unknown("role", role, settings.roles)


def users_of(settings: RunnerSettings, integration: str) -> list[str]:
    """The declared agents that run on it."""
    return [
        agent.id
        for group_id, group in settings.groups.items()
        for agent in group.agents
        if assign(settings, group_id, agent.id).integration == integration
    ]
