"""What `config.yaml` says of the team, in the fields of the commands that edit it."""

from typing import Any

from pydantic import BaseModel

from crewline.app.topology import commands as c
from crewline.runner.roles import BUILT_IN_ROLES
from crewline.runner.settings import GroupSettings, RoleSettings, RunnerSettings


def declared(config: RunnerSettings) -> c.Declared:
    defaults = _written(config.defaults, "role", "integration")
    return c.Declared(
        c.EditDefaults(instructions=tuple(config.instructions), **defaults),
        tuple(_role(name, role) for name, role in config.roles.items()),
        tuple(_group(name, group) for name, group in config.groups.items()),
        config.on_offer(),
        tuple(name for name in BUILT_IN_ROLES if name not in config.roles),
    )


def _role(name: str, role: RoleSettings) -> c.EditRole:
    looks = _written(role, "short_name", "description", "icon", "colour")
    routing = _written(role, "integration", "model", "effort")
    policy = _written(role.policy, "workspace", "prompts")
    return c.EditRole(name, instructions=tuple(role.instructions), **looks, **routing, **policy)


def _group(name: str, group: GroupSettings) -> c.DeclaredGroup:
    agents = tuple(
        c.EditAgent(
            agent.id,
            instructions=tuple(agent.instructions),
            **_written(agent, "name", "role", "integration", "workspace"),
        )
        for agent in group.agents
    )
    return c.DeclaredGroup(name, group.title, group.folder, tuple(group.instructions), agents)


def _written(section: BaseModel, *names: str) -> dict[str, Any]:
    """Without defaults, which a form would otherwise write into the file."""
    return section.model_dump(include=set(names), exclude_unset=True)
