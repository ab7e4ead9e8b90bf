"""What the settings make of one agent. Pure."""

from dataclasses import dataclass

from crewline.runner.names import unknown
from crewline.runner.settings import AgentSettings, GroupSettings, RoleSettings, RunnerSettings
from crewline.runner.values import Role


@dataclass(frozen=True)
class Choice:
    """What a person picked for an agent that `config.yaml` does not declare."""

    role: str | None = None
    model: str | None = None
    effort: str | None = None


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
    """`integration` and `choice` are those of an agent which `config.yaml` does not declare."""
    choice = choice or Choice()
    group = settings.groups.get(group_id) or GroupSettings()
    declared = (agent for agent in group.agents if agent.id == agent_id)
    agent = next(declared, None) or AgentSettings(id="undeclared", integration=integration)
    role_id = agent.role or choice.role or settings.defaults.role
    if role_id and role_id not in settings.roles:
        raise unknown("role", role_id, settings.roles)
    role = settings.roles[role_id] if role_id else RoleSettings()
    name = agent.integration or role.integration or settings.defaults.integration
    configured = settings.integration(name)
    # A role's model names one CLI's model, so it does not follow an agent to another.
    fits = role.integration in (None, name)
    return Assignment(
        integration=name,
        role_id=role_id,
        role=role,
        model=choice.model or (role.model if fits else None) or configured.model,
        effort=choice.effort or (role.effort if fits else None) or configured.effort,
        time_limit=(role.timeout_minutes or settings.defaults.timeout_minutes) * 60,
        instructions=(
            *settings.instructions,
            *group.instructions,
            *role.instructions,
            *agent.instructions,
        ),
        folder=group.folder,
        own_workspace=agent.workspace == "own",
        joined=choice.role is not None,
    )


def users_of(settings: RunnerSettings, integration: str) -> list[str]:
    """The declared agents that run on it."""
    return [
        agent.id
        for group_id, group in settings.groups.items()
        for agent in group.agents
        if assign(settings, group_id, agent.id).integration == integration
    ]
