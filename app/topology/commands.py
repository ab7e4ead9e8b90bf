"""What can be asked about `config.yaml`. Every surface builds these and calls `Service.execute`.

In an edit, a field that is left out stays as it is, and an empty one goes back to its default.
"""

from crewline.runner.commands import Command
from crewline.runner.lazy import dataclass
from crewline.runner.values import Agent, Group, Role


@dataclass(frozen=True)
class ConfigState:
    file: str
    problem: str | None
    """Why the file as it is saved is not in use, or is only partly so."""


@dataclass(frozen=True)
class GetConfigState(Command[ConfigState]):
    """Show whether `config.yaml`, as it is saved, is in use."""


@dataclass(frozen=True)
class CreateGroup(Command[Group]):
    """Add a group with no agents to `config.yaml`."""

    group: str
    """Its lasting id: lower-case letters, digits, `-` and `_`; at most 64."""
    title: str | None = None
    """By default, the id."""
    folder: str | None = None
    """Where its agents work: absolute, or relative to the home. By default, a new folder."""
    instructions: tuple[str, ...] | None = None
    """Markdown files, relative to the home."""


@dataclass(frozen=True)
class EditGroup(Command[Group]):
    """Rename a group, or change its folder or instructions. An empty value unsets one."""

    group: str
    title: str | None = None
    """What it is shown as. The id stays."""
    folder: str | None = None
    """Where its agents work: absolute, or relative to the home."""
    instructions: tuple[str, ...] | None = None
    """Markdown files, relative to the home. They replace the present ones."""


@dataclass(frozen=True)
class MoveGroup(Command[None]):
    """Put a group at another place in the list."""

    group: str
    position: int
    """Counted from 1."""


@dataclass(frozen=True)
class RemoveGroup(Command[None]):
    """Take a group and its agents out of `config.yaml`. Its folder is kept."""

    group: str


@dataclass(frozen=True)
class CreateAgent(Command[Agent]):
    """Add an agent to a group of `config.yaml`. It does not start yet."""

    group: str
    id: str | None = None
    """Its lasting id. By default, a new one such as `codex.brave-otter`."""
    name: str | None = None
    """By default, the id."""
    role: str | None = None
    """By default, `defaults.role`."""
    integration: str | None = None
    """By default, the role's, or else `defaults.integration`."""
    instructions: tuple[str, ...] | None = None
    """Markdown files, relative to the home."""
    workspace: str | None = None
    """`group` to work in the group's folder (the default), or `own` for a clone of it."""


@dataclass(frozen=True)
class EditAgent(Command[Agent]):
    """Rename an agent, or change what it is. An empty value unsets one."""

    agent: str
    """Its id, or a name that only one agent has."""
    name: str | None = None
    """What it is shown and addressed as. The id stays."""
    role: str | None = None
    """One of the roles."""
    integration: str | None = None
    """The CLI to run. With another CLI, it starts a new session."""
    instructions: tuple[str, ...] | None = None
    """Markdown files, relative to the home. They replace the present ones."""
    workspace: str | None = None
    """`group` to work in the group's folder, or `own` for a clone of it."""


@dataclass(frozen=True)
class MoveAgent(Command[Group]):
    """Put an agent at another place in its group. The first is the lead."""

    agent: str
    """Its id, or a name that only one agent has."""
    position: int
    """Counted from 1."""


@dataclass(frozen=True)
class RemoveAgent(Command[None]):
    """Take an agent out of `config.yaml`. Its files are kept."""

    agent: str
    """Its id, or a name that only one agent has."""


@dataclass(frozen=True)
class ListRoles(Command[tuple[Role, ...]]):
    """Show every role."""


@dataclass(frozen=True)
class _RoleFields:
    role: str
    """Its lasting id: lower-case letters, digits, `-` and `_`; at most 64."""
    short_name: str | None = None
    """What it is shown as. By default, the id."""
    description: str | None = None
    """What it is for. The other agents of a group see this."""
    icon: str | None = None
    """An emoji."""
    colour: str | None = None
    """`red`, `green`, `yellow`, `blue`, `magenta`, `cyan` or `grey`."""
    instructions: tuple[str, ...] | None = None
    """Markdown files, relative to the home."""
    workspace: str | None = None
    """`write` (the default) or `read`."""
    prompts: str | None = None
    """`none`, `review` or `ask`."""
    integration: str | None = None
    """The CLI for its agents, unless they name their own."""
    model: str | None = None
    """By default, the integration's."""
    effort: str | None = None
    """By default, the integration's."""


@dataclass(frozen=True)
class CreateRole(_RoleFields, Command[Role]):
    """Add a role to `config.yaml`."""


@dataclass(frozen=True)
class EditRole(_RoleFields, Command[Role]):
    """Rename a role, or change what it is. An empty value unsets one."""


@dataclass(frozen=True)
class MoveRole(Command[None]):
    """Put a role at another place in the list."""

    role: str
    position: int
    """Counted from 1."""


@dataclass(frozen=True)
class RemoveRole(Command[None]):
    """Take a role that no agent has out of `config.yaml`."""

    role: str


@dataclass(frozen=True)
class EditDefaults(Command[None]):
    """Change what holds for every agent. An empty value unsets one."""

    instructions: tuple[str, ...] | None = None
    """Markdown files for every agent, relative to the home. They replace the present ones."""
    role: str | None = None
    """For an agent that is given none, such as the lead of a new thread."""
    integration: str | None = None
    """For an agent that is given none, by itself or by its role."""


@dataclass(frozen=True)
class DeclaredGroup:
    group: str
    title: str | None
    folder: str | None
    instructions: tuple[str, ...]
    agents: tuple[EditAgent, ...]


@dataclass(frozen=True)
class Declared:
    """Each entry is the edit that would leave it as it is."""

    defaults: EditDefaults
    roles: tuple[EditRole, ...]
    groups: tuple[DeclaredGroup, ...]
    integrations: tuple[str, ...]
    """Those that may be named."""
    built_in_roles: tuple[str, ...]
    """Those that have no entry."""


@dataclass(frozen=True)
class GetDeclared(Command[Declared]):
    """Show what `config.yaml` sets for each role, group and agent, with no defaults filled in."""


NEW = "new"


@dataclass(frozen=True)
class InstructionFile:
    name: str
    """Relative to the home."""
    used_by: tuple[str, ...]


@dataclass(frozen=True)
class Instructions(InstructionFile):
    text: str
    version: str


@dataclass(frozen=True)
class ListInstructions(Command[tuple[InstructionFile, ...]]):
    """Show the instruction files, and who is given each."""


@dataclass(frozen=True)
class ReadInstructions(Command[Instructions]):
    """Show an instruction file."""

    name: str
    """As it is listed. `style` is short for `instructions/style.md`."""


@dataclass(frozen=True)
class WriteInstructions(Command[Instructions]):
    """Make or replace an instruction file. A running agent gets it at its next start."""

    name: str
    """As it is listed. `style` is short for `instructions/style.md`."""
    text: str
    version: str | None = None
    """Refuse unless the file is as it was read with this version. With `new`, unless it is new."""


@dataclass(frozen=True)
class RemoveInstructions(Command[None]):
    """Delete an instruction file that no one is given."""

    name: str
    """As it is listed. `style` is short for `instructions/style.md`."""


EditCommand = (
    (CreateGroup | EditGroup | MoveGroup | RemoveGroup)
    | (CreateAgent | EditAgent | MoveAgent | RemoveAgent)
    | (CreateRole | EditRole | MoveRole | RemoveRole | EditDefaults)
)
InstructionCommand = ListInstructions | ReadInstructions | WriteInstructions | RemoveInstructions
