"""What no single setting's type can check: names across the file, and the files that it names."""

import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress
from difflib import get_close_matches
from typing import NamedTuple

from crewline.app.config_yaml import Document, Location
from crewline.app.home import Home
from crewline.runner import clis
from crewline.runner.assignments import assign
from crewline.runner.commands import PERSON
from crewline.runner.errors import UserError
from crewline.runner.group_folder import group_folder
from crewline.runner.names import unknown
from crewline.runner.places import Places
from crewline.runner.repository_paths import files_to_copy, is_folder
from crewline.runner.settings import (
    AgentSettings,
    Defaults,
    IntegrationSettings,
    RoleSettings,
    RunnerSettings,
)

_VARIABLE = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
_VARIABLE_RULE = "use letters, digits and `_`, and no digit first"


class Fault(NamedTuple):
    at: Location
    cause: str


def cross_faults(config: RunnerSettings, document: Document) -> Iterator[Fault]:
    yield from _unusable_texts((), config.model_dump(by_alias=True))
    for name, integration in config.integrations.items():
        yield from _integration_faults(name, integration)
    yield from _reference_faults(config, ("defaults",), config.defaults)
    for name, role in config.roles.items():
        yield from _reference_faults(config, ("roles", name), role)
    for at, agent in _agents(config):
        yield from _reference_faults(config, at, agent)
    yield from _duplicates(config, document)
    yield from _service_faults(config)


def file_faults(config: RunnerSettings, home: Home) -> list[Fault]:
    places = Places(home.root, home.state, home.runtime)
    finders = (_folder_faults, _instruction_faults, _repository_faults)
    return [fault for find in finders for fault in find(config, places)]


def instruction_files(config: RunnerSettings) -> Iterator[tuple[Location, str]]:
    owners: list[tuple[Location, list[str]]] = [((), config.instructions)]
    owners += [(("roles", name), role.instructions) for name, role in config.roles.items()]
    owners += [(("groups", name), group.instructions) for name, group in config.groups.items()]
    owners += [(at, agent.instructions) for at, agent in _agents(config)]
    for at, names in owners:
        yield from (((*at, "instructions", index), name) for index, name in enumerate(names))


def _agents(config: RunnerSettings) -> Iterator[tuple[Location, AgentSettings]]:
    for name, group in config.groups.items():
        yield from ((("groups", name, "agents", n), agent) for n, agent in enumerate(group.agents))


def _integration_faults(name: str, integration: IntegrationSettings) -> Iterator[Fault]:
    at, kind = ("integrations", name), integration.kind or name
    if kind not in clis.NAMES:
        yield Fault(at, f"{unknown('CLI', name, clis.NAMES)} Any other name needs a `kind`.")
    if kind == "plain" and not integration.command:
        yield Fault(at, f"`{name}` is `plain`, so it needs a `command`, such as [cat].")
    for variable in integration.env:
        if not _VARIABLE.fullmatch(variable):
            # What follows `=` may be a secret.
            cause = f"`{variable.partition('=')[0]}` is not set as `NAME: value`"
            yield Fault((*at, "env", variable), f"{cause}. In a variable's name, {_VARIABLE_RULE}.")
    for index, variable in enumerate(integration.pass_env):
        if not _VARIABLE.fullmatch(variable):
            cause = f"`pass_env` takes only names of variables: {_VARIABLE_RULE}."
            yield Fault((*at, "pass_env", index), f"{cause} Values go under `env`.")
    if posixpath.normpath(integration.folder or ".").split("/")[0] in ("", "..", "~"):
        cause = "This `folder` leaves the workspace. Name one inside it, such as `src`,"
        yield Fault((*at, "folder"), f"{cause} or set the group's `folder`.")


def _reference_faults(
    config: RunnerSettings, at: Location, user: Defaults | RoleSettings | AgentSettings
) -> Iterator[Fault]:
    role = None if isinstance(user, RoleSettings) else user.role
    if role is not None and role not in config.roles:
        hint = "" if config.roles else " Define it under `roles`."
        yield Fault((*at, "role"), f"{unknown('role', role, config.roles)}{hint}")
    name, at = user.integration, (*at, "integration")
    if name is None or name in config.integrations:
        return
    if name == "plain":
        yield Fault(at, "`plain` needs a command: set `integrations.plain.command`.")
    elif name not in clis.NAMES:
        yield Fault(at, str(unknown("integration", name, [*config.integrations, *clis.NAMES])))


def _unusable_texts(at: Location, value: object) -> Iterator[Fault]:
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _unusable_texts((*at, key), item)
    elif isinstance(value, str) and re.search("[\0\ud800-\udfff]", value):
        yield Fault(at, "The text holds a NUL character or half of a surrogate pair.")


def _duplicates(config: RunnerSettings, document: Document) -> Iterator[Fault]:
    ids: dict[str, Location] = {}
    names: dict[tuple[str | int, str], str] = {}
    for at, agent in _agents(config):
        if (first := ids.setdefault(agent.id, at)) != at:
            place = f"in the group `{first[1]}` (line {document.line(first)})"
            yield Fault((*at, "id"), f"The id `{agent.id}` is taken {place}. Choose another.")
        if agent.id == PERSON:
            yield Fault(
                (*at, "id"), f"`{PERSON}` is the sender of your own messages. Choose another."
            )
        names[at[1], agent.id] = agent.id
    for at, agent in _agents(config):
        if agent.name is None:
            continue
        if not agent.name.strip() or not agent.name.replace("\u200d", "").isprintable():
            yield Fault((*at, "name"), "A name must be visible text on one line.")
        elif (owner := names.setdefault((at[1], agent.name.casefold()), agent.id)) != agent.id:
            cause = f"`{agent.name}` already names `{owner}` in the group `{at[1]}`."
            yield Fault((*at, "name"), f"{cause} Choose another name.")


def _service_faults(config: RunnerSettings) -> Iterator[Fault]:
    ports: dict[int, str] = {}
    for name, service in config.services.items():
        if service.port and (owner := ports.setdefault(service.port, name)) != name:
            yield Fault(("services", name, "port"), f"The service `{owner}` has this port already.")
        for key, variables in (("env", list(service.env)), ("pass_env", service.pass_env)):
            if not all(map(_VARIABLE.fullmatch, variables)):
                yield Fault(("services", name, key), f"In a variable's name, {_VARIABLE_RULE}.")


def _repository_faults(config: RunnerSettings, places: Places) -> Iterator[Fault]:
    for name, entry in config.repositories.items():
        at = ("repositories", name)
        if not (is_folder(name) or re.fullmatch(r"[\w.-]+/[\w.-]+", name)):
            cause = "Name a repository as `owner/name`, or a local one by its folder: `~/code/app`."
            yield Fault(at, cause)
            continue
        try:
            files_to_copy(name, entry, places.home)
        except UserError as error:
            yield Fault((*at, "copy"), str(error))


def _folder_faults(config: RunnerSettings, places: Places) -> Iterator[Fault]:
    for name, group in config.groups.items():
        if group.folder is not None:
            try:
                group_folder(places, group.folder)
            except UserError as error:
                yield Fault(("groups", name, "folder"), str(error))
    for name, service in config.services.items():
        if service.folder is not None:
            try:
                group_folder(places, service.folder)
            except UserError as error:
                yield Fault(("services", name, "folder"), str(error).replace("Agents", "A service"))


def _instruction_faults(config: RunnerSettings, places: Places) -> Iterator[Fault]:
    if not (files := list(instruction_files(config))):
        return
    from crewline.runner.instructions import compose, read_instruction

    causes = {}
    for name in {name for _, name in files}:
        try:
            read_instruction(places, name)
        except UserError as error:
            causes[name] = f"{error}{_similar_file(places, name)}"
    yield from (Fault(at, causes[name]) for at, name in files if name in causes)
    if causes:
        return
    # An agent that the file does not declare, such as a thread's lead, may get any role.
    prompts: dict[tuple[str, ...], Location] = {tuple(config.instructions): ("instructions",)}
    for name, role in config.roles.items():
        prompts.setdefault((*config.instructions, *role.instructions), ("roles", name))
    for at, agent in _agents(config):
        # An unknown role or integration is a fault of its own.
        with suppress(UserError):
            prompts.setdefault(assign(config, str(at[1]), agent.id).instructions, at)
    for names, at in prompts.items():
        try:
            compose(places, (), names)
        except UserError as error:
            yield Fault(at, f"{error} Shorten or drop one.")


def _similar_file(places: Places, name: str) -> str:
    files = [*places.home.glob("*.md"), *places.home.glob("instructions/**/*.md")]
    names = [str(file.relative_to(places.home)) for file in files]
    close = get_close_matches(name, names, n=1)
    return f" Did you mean `{close[0]}`?" if close and close[0] != name else ""
