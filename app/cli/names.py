"""What a name on the command line stands for, and completing one."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from crewline.app.cli.client import Json, execute
from crewline.app.home import Home
from crewline.app.topology.commands import ListRoles
from crewline.runner.commands import ListGroups
from crewline.runner.errors import UserError
from crewline.runner.names import unknown


class Target(NamedTuple):
    group: str
    agent: str | None


def resolve(home: Home, name: str, if_both: str) -> Target:
    """A group or an agent. `if_both` tells a person how to say which of the two they mean."""
    groups = execute(home, ListGroups, active=True)
    if name not in _group_ids(groups) and not _agents_called(groups, name):
        groups = execute(home, ListGroups, sides=True)  # It may be one that lists leave out.
    is_group, agents = name in _group_ids(groups), _agents_called(groups, name)
    if is_group and agents:
        raise UserError(f"`{name}` is both a group and an agent. {if_both}")
    if is_group:
        return Target(name, None)
    if not agents:
        raise unknown("group or agent", name, [*_group_ids(groups), *_agent_names(groups)])
    agent = _only(agents, name)
    return Target(agent["group"], agent["id"])


def completer(*kinds: str) -> Callable[[str], list[str]]:
    """Offers the names of each kind: `group`, `agent` or `role`."""

    def complete(incomplete: str) -> list[str]:
        try:
            names = [name for kind in kinds for name in _KNOWN[kind](Home.find())]
        except (UserError, OSError):
            return []
        # Shells split what they are offered into words, and put it on the line unquoted.
        return sorted({name for name in names if name.startswith(incomplete) and _is_word(name)})

    return complete


def _agents_called(groups: Sequence[Json], name: str) -> list[Json]:
    agents = [agent for group in groups for agent in group["agents"]]
    by_id = [agent for agent in agents if agent["id"] == name]
    return by_id or [agent for agent in agents if agent["name"] == name]


def _only(agents: Sequence[Json], name: str) -> Json:
    if len(agents) > 1:
        ids = ", ".join(f"`{agent['id']}`" for agent in agents)
        raise UserError(f"Several agents are named `{name}`. Give an id: {ids}.")
    return agents[0]


def _group_ids(groups: Sequence[Json]) -> list[str]:
    return [group["id"] for group in groups]


def _agent_names(groups: Sequence[Json]) -> list[str]:
    return [agent[key] for group in groups for agent in group["agents"] for key in ("id", "name")]


def _is_word(name: str) -> bool:
    return all(letter.isalnum() or letter in "._-" for letter in name)


_KNOWN: dict[str, Callable[[Home], list[str]]] = {
    "group": lambda home: _group_ids(execute(home, ListGroups)),
    "agent": lambda home: _agent_names(execute(home, ListGroups)),
    "role": lambda home: [role["id"] for role in execute(home, ListRoles)],
}
