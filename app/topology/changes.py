"""What each command does to the data of `config.yaml`. Pure, but for the dice behind a new id."""

import json
import re
from collections.abc import Iterable
from dataclasses import asdict, replace
from typing import Any

from crewline.app.config import MAX_CONFIG_BYTES
from crewline.app.topology import commands as c
from crewline.runner.commands import Command
from crewline.runner.errors import TooLarge, UserError
from crewline.runner.names import unknown
from crewline.runner.settings import GROUP_ID, RunnerSettings

Data = dict[str, Any]


def pinned(command: Command[Any], config: RunnerSettings) -> Command[Any]:
    """The command with its agent given by id."""
    match command:
        case c.CreateAgent(id=None | ""):
            return replace(command, id=_new_id(command, config))
        case c.EditAgent() | c.MoveAgent() | c.RemoveAgent():
            return replace(command, agent=_agent_id(config, command.agent))
    return command


def group_of(config: RunnerSettings, agent: str) -> str:
    groups = config.groups.items()
    return next(name for name, group in groups if any(one.id == agent for one in group.agents))


def apply(command: Command[Any], config: RunnerSettings, data: Data) -> None:
    """`command` is pinned, and `config` is what `data` means."""
    match command:
        case c.CreateGroup(group):
            _fill(_create(data, "group", group), _given(command, "group"))
        case c.EditGroup(group):
            _fill(_entry(data, "group", group), _given(command, "group"))
        case c.MoveGroup(group, position):
            _move(data, "group", group, position)
        case c.RemoveGroup(group):
            del _holder(data, "group", group)[group]
        case c.CreateAgent(group):
            entry, agent = _entry(data, "group", group), dict[str, Any]()
            _fill(agent, _given(command, "group"))
            entry["agents"] = [*(entry.get("agents") or []), agent]
        case c.EditAgent(agent_id):
            agents, index = _place(config, data, agent_id)
            _fill(agents[index], _given(command, "agent"))
        case c.MoveAgent(agent_id, position):
            agents, index = _place(config, data, agent_id)
            _reorder(agents, index, position)
        case c.RemoveAgent(agent_id):
            agents, index = _place(config, data, agent_id)
            del agents[index]
        case c.CreateRole(role):
            _fill_role(_create(data, "role", role), _given(command, "role"))
        case c.EditRole(role):
            _fill_role(_entry(data, "role", role), _given(command, "role"))
        case c.MoveRole(role, position):
            _move(data, "role", role, position)
        case c.RemoveRole(role):
            del _holder(data, "role", role)[role]
            _require_unused(config, role)
        case c.EditDefaults():
            _fill_beside(data, _given(command, ""), "defaults", ("role", "integration"))


def _given(command: Any, subject: str) -> Data:
    values = asdict(command).items()
    try:
        size = len(json.dumps(dict(values), ensure_ascii=False).encode())
    except UnicodeError:
        raise UserError("The text is not valid UTF-8.") from None
    if size > MAX_CONFIG_BYTES:
        raise TooLarge(f"config.yaml holds at most {MAX_CONFIG_BYTES // 1024} KiB.")
    return {name: value for name, value in values if name != subject and value is not None}


def _fill(entry: Data, values: Data) -> None:
    for name, value in values.items():
        value = value.strip() if isinstance(value, str) else list(filter(None, value))
        if value:
            entry[name] = value
        else:
            entry.pop(name, None)


def _fill_role(entry: Data, values: Data) -> None:
    _fill_beside(entry, values, "policy", ("workspace", "prompts"))


def _fill_beside(entry: Data, values: Data, section: str, names: tuple[str, ...]) -> None:
    """The values that `names` lists go into a section of the entry."""
    inner: Data = {name: values.pop(name) for name in names if name in values}
    _fill(entry, values)
    if inner:
        held = entry[section] = entry.get(section) or {}
        _fill(held, inner)
        if not held:
            del entry[section]


def _create(data: Data, kind: str, name: str) -> Data:
    entries = data.setdefault(f"{kind}s", {})
    if name in entries:
        raise UserError(f"There is already a {kind} `{name}`.")
    entry: Data = entries.setdefault(name, {})
    return entry


def _holder(data: Data, kind: str, name: str) -> Data:
    entries: Data = data.get(f"{kind}s", {})
    if name not in entries:
        raise unknown(f"{kind} in config.yaml named", name, entries)
    return entries


def _entry(data: Data, kind: str, name: str) -> Data:
    entries = _holder(data, kind, name)
    entry = entries[name] = entries[name] or {}
    return entry


def _move(data: Data, kind: str, name: str, position: int) -> None:
    entries = _holder(data, kind, name)
    names = list(entries)
    _reorder(names, names.index(name), position)
    data[f"{kind}s"] = {name: entries[name] for name in names}


def _reorder(items: list[Any], index: int, position: int) -> None:
    if not 1 <= position <= len(items):
        raise UserError(f"The position must be from 1 to {len(items)}.")
    items.insert(position - 1, items.pop(index))


def _place(config: RunnerSettings, data: Data, agent: str) -> tuple[list[Data], int]:
    group = group_of(config, agent)
    ids = [one.id for one in config.groups[group].agents]
    return data["groups"][group]["agents"], ids.index(agent)


def _agent_id(config: RunnerSettings, typed: str) -> str:
    agents = [agent for group in config.groups.values() for agent in group.agents]
    if any(agent.id == typed for agent in agents):
        return typed
    ids = [one.id for one in agents if (one.name or one.id).casefold() == typed.casefold()]
    if len(ids) > 1:
        raise UserError(f"Several agents are named `{typed}`. Give an id: {_listed(ids)}.")
    if not ids:
        known = [name for agent in agents for name in (agent.id, agent.name) if name]
        raise unknown("agent in config.yaml named", typed, known)
    return ids[0]


def _new_id(command: c.CreateAgent, config: RunnerSettings) -> str:
    from coolname import generate_slug  # Its word lists take a while to load.

    role = config.roles.get(command.role or config.defaults.role or "")
    integration = command.integration or (role and role.integration) or config.defaults.integration
    # A misspelt integration gets its own error, which a bad id would hide.
    prefix = integration if re.fullmatch(GROUP_ID, integration) else "agent"
    taken = {agent.id for group in config.groups.values() for agent in group.agents}
    while (agent := f"{prefix}.{generate_slug(2)}") in taken:
        pass
    return agent


def _require_unused(config: RunnerSettings, role: str) -> None:
    users = [one.id for group in config.groups.values() for one in group.agents if one.role == role]
    if config.defaults.role == role:
        users.append("defaults.role")
    if users:
        raise UserError(f"The role `{role}` is used by {_listed(users)}. Change that first.")


def _listed(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)
