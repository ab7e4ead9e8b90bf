"""The runner's part of `config.yaml`."""

import re
from typing import TYPE_CHECKING, Annotated, Literal

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PositiveFloat,
    PositiveInt,
    field_validator,
)

from crewline.runner import clis
from crewline.runner.hosts import host_rule
from crewline.runner.names import unknown

GROUP_ID = r"^[a-z0-9_][a-z0-9_-]{0,63}$"
AGENT_ID = r"^[a-z0-9_][a-z0-9_.-]{0,127}$"

Id = Annotated[str, Field(pattern=GROUP_ID)]
Name = Annotated[str, Field(min_length=1, max_length=80)]
ShellLine = Annotated[str, Field(min_length=1, max_length=10_000, pattern=r"^[^\x00]*$")]
if TYPE_CHECKING:
    Kind = str
else:
    Kind = Literal[clis.NAMES]


class Section(BaseModel):
    # Fields' docstrings are read when the schema is written, and not at each start.
    model_config = ConfigDict(extra="forbid", frozen=True)


class CommandOutput(Section):
    command: list[str] = Field(min_length=1)
    """Run outside the sandbox at each launch. What it prints is the value."""


class Fallback(Section):
    model: str
    """As the CLI names it."""
    effort: str | None = None
    """How hard that model reasons."""


class IntegrationSettings(Section):
    kind: Kind | None = None
    """Which CLI this is. By default, the one that the integration is named after."""
    command: list[str] | None = Field(default=None, min_length=1)
    """The program and its first arguments. By default, the CLI's usual name on PATH."""
    folder: str | None = None
    """The folder to work in, relative to the agent's workspace."""
    env: dict[str, str | CommandOutput] = {}
    """Variables for the CLI, as text or as `{command: [...]}`. It inherits none."""
    pass_env: list[str] = []
    """Names of the service's variables to forward."""
    read: list[str] = []
    """More folders that the sandbox may read."""
    model: str | None = None
    """As the CLI names it. By default, the CLI's own choice."""
    effort: str | None = None
    """How hard the model reasons, in the CLI's words, such as `high`."""
    fallback: list[Fallback] = []
    """Models to turn to when the first is overloaded, where the CLI can."""
    profile: str = "integration"
    """Who shares the login and profile: `integration`, `agent`, or a path to keep them at."""
    ready_text: str | None = None
    """For `plain`: what the screen shows once the program takes input."""
    for_subtasks: bool | None = None
    """Whether other integrations' agents may use it. By default, if it adds only a login."""
    expose_to_outsiders: bool = False
    """Whether its agents may run an outsider's code with a credential inside their sandbox."""

    @property
    def per_agent(self) -> bool:
        return self.profile == "agent" or "{agent}" in self.profile


class Policy(Section):
    workspace: Literal["write", "read"] = "write"
    """With `read`, the agent cannot change its workspace."""
    prompts: Literal["none", "review", "ask"] | None = None
    """By default, `none` inside a sandbox and `ask` without one."""


class RoleSettings(Section):
    description: str = ""
    """What the role is for. It is in the agent's prompt, and its group sees it."""
    short_name: Annotated[str, Field(min_length=1, max_length=24)] | None = None
    """What the role is shown as. By default, its id."""
    icon: Annotated[str, Field(min_length=1, max_length=8)] | None = None
    """An emoji."""
    colour: Literal["red", "green", "yellow", "blue", "magenta", "cyan", "grey"] | None = None
    """`red`, `green`, `yellow`, `blue`, `magenta`, `cyan` or `grey`."""
    instructions: list[str] = []
    """Markdown files, relative to the home."""
    policy: Policy = Policy()
    """What its agents may do."""
    integration: str | None = None
    """The CLI for its agents, unless they name their own."""
    model: str | None = None
    """By default, the integration's. Not for an agent on a CLI other than the role's."""
    effort: str | None = None
    """By default, the integration's."""
    timeout_minutes: PositiveFloat | None = None
    """By default, `defaults.timeout_minutes`."""
    read: list[str] = []
    """More folders that the sandbox may read."""
    write: list[str] = []
    """More folders that the sandbox may write."""
    devices: list[str] = []
    """Devices, such as a GPU, that the sandbox may use."""
    runs_on: list[Id] = []
    """In a cluster, the labels that its agents' machine must have, such as `gpu`."""


class AudienceSettings(Section):
    read: list[Id] = Field(default=["own", "shared"], max_length=16)
    """The audiences that its tasks read: `own`, `shared`, or names of your choice."""
    write: Id = "own"
    """The audience that learns from its tasks: `own`, `none`, or a name of your choice."""

    @field_validator("write")
    @classmethod
    def _not_shared(cls, audience: str) -> str:
        if audience == "shared":
            raise ValueError("only operators write to `shared`")
        return audience


class MemorySettings(Section):
    enabled: bool = True
    """With `false`, agents get no notes and no memory tools, and nothing is learnt."""
    learn: bool = True
    """With `false`, nothing new is learnt from work. What is there is still used."""
    idle_minutes: PositiveFloat = 5
    """How long a group must be idle before its work is learnt from."""


class AgentSettings(Section):
    id: Annotated[str, Field(pattern=AGENT_ID)]
    """Unique in the home. The agent's session and files go with it."""
    name: Name | None = None
    """By default, the id. It can change at any time."""
    role: str | None = None
    """By default, `defaults.role`."""
    integration: str | None = None
    """By default, the role's, or else `defaults.integration`."""
    instructions: list[str] = []
    """Markdown files, relative to the home."""
    workspace: Literal["group", "own"] = "group"
    """With `own`, it works in a clone of the group's folder."""


class GroupSettings(Section):
    title: Name | None = None
    """What the group is shown as. By default, its id."""
    folder: str | None = None
    """Where its agents work, relative to the home. By default, a folder that Crewline makes."""
    instructions: list[str] = []
    """Markdown files, relative to the home."""
    agents: list[AgentSettings] = []
    """The first is the lead."""
    memory: AudienceSettings = AudienceSettings()
    """What its tasks read from memory, and add to."""


class ServiceSettings(Section):
    command: ShellLine
    """A shell command line that stays in the foreground."""
    folder: str | None = None
    """Where it runs and may write, relative to the home. By default, a folder of its own."""
    port: int | None = Field(default=None, ge=1, le=65535)
    """The port that it listens on. It is reachable at 127.0.0.1 on this machine."""
    health: str = Field(default="/", pattern="^(/|none$)")
    """The path on `port` that must answer HTTP with a status below 500. `none` for no check."""
    check_seconds: PositiveFloat = 30
    """Between health checks. After three failures in a row it is restarted."""
    start_seconds: PositiveFloat = 120
    """How long it may take to pass its first health check."""
    env: dict[str, str] = {}
    """Its variables. It inherits none."""
    pass_env: list[str] = []
    """Names of Crewline's own variables to forward."""
    read: list[str] = []
    """More folders that its sandbox may read."""
    write: list[str] = []
    """More folders that its sandbox may write."""
    devices: list[str] = []
    """Devices, such as a GPU, that its sandbox may use."""


def _listed(value: object) -> object:
    return [value] if isinstance(value, str) else value


class RepositorySettings(Section):
    setup: ShellLine | None = None
    """A shell command line that readies a new workspace, such as `npm ci`. It is sandboxed."""
    setup_minutes: PositiveFloat = 20
    """How long `setup` may take."""
    check: ShellLine | None = None
    """A shell command line that proves a commit, such as `make test`. It is sandboxed."""
    check_minutes: PositiveFloat = 30
    """How long `check` may take."""
    cache: bool = True
    """Whether `setup` and `check` keep package downloads between workspaces. Outsiders get none."""
    copy_files: Annotated[list[str] | dict[str, str], BeforeValidator(_listed)] = Field(
        default=[], alias="copy"
    )
    """Files to copy in, such as `.env`: paths in `local_clone`, or `{path: source file}`."""
    local_clone: str | None = None
    """A clone on this machine, which saves the first download. It is only read."""
    runs_on: list[Id] = []
    """In a cluster, the labels that a machine must have to be given its threads."""
    memory: AudienceSettings = AudienceSettings()
    """What its tasks read from memory, and add to."""


class Defaults(Section):
    integration: str = "claude-code"
    """For an agent that is given none, by itself or by its role."""
    role: str | None = None
    """For an agent that is given none, such as the lead of a new thread."""
    timeout_minutes: PositiveFloat = 60
    """How long a task may run. Time spent waiting for a person does not count."""


class Limits(Section):
    running_tasks: PositiveInt = 8
    """How many tasks run at once. Subtasks share their root's slot, and a wait frees it."""
    live_agents: PositiveInt = 50
    """At the cap, the agent that has been idle longest hibernates to make room."""
    idle_minutes: PositiveFloat = 30
    """An agent hibernates after this long without work."""
    stuck_minutes: PositiveFloat = 15
    """A working agent that reports nothing for this long is shown as stuck."""
    kept_messages: PositiveInt = 1000
    """For each group. Messages that are still on their way are never dropped."""
    ended_days: PositiveFloat = 7
    """A closed thread's clone is freed after this long. Unpushed work is kept."""
    hops: PositiveInt = 30
    """Agents are paused after this many messages in one chain with no word from a person."""
    job_minutes: float = Field(default=1440, gt=0, le=525_600)
    """The longest that an agent's job may run."""
    subtasks: PositiveInt = 20
    """For each request, at all depths together, ended ones too."""
    subtask_depth: int = Field(default=2, ge=0, le=8)
    """With 1, a subtask can have none of its own. With 0 there are no subtasks."""
    memory_gib: float | None = Field(default=None, gt=0, le=2**20)
    """For each agent, job, service and check. By default, half of the machine's memory."""
    processes: int = Field(default=4096, ge=16, le=2**22)
    """For each of the same. Threads count too."""
    workspace_gib: float = Field(default=30, gt=0, le=2**20)
    """What each of the same may keep in the state folder: its workspace, home and caches."""
    cache_gib: float = Field(default=10, gt=0, le=2**20)
    """A repository's cache of packages is emptied when it has grown past this."""
    free_disk_mib: int = Field(default=500, ge=8)
    """With less free space than this, all work pauses until there is more."""
    history_days: float = Field(default=90, ge=14, le=36_500)
    """How long ended tasks, events and the records of closed threads are kept."""


class Budget(Section):
    tokens: PositiveInt | None = None
    """Of all kinds, those read from a cache too."""
    dollars: PositiveFloat | None = None
    """Only what a CLI puts a price on counts."""


class Budgets(Section):
    task: Budget = Budget()
    """For each task, with the agents that help."""
    thread: Budget = Budget()
    """For each thread or standing group, over its whole life."""
    day: Budget = Budget()
    """For all agents together, from midnight on this machine."""


NO_BUDGETS = Budgets()


class NetworkSettings(Section):
    allow: list[Annotated[str, AfterValidator(host_rule)]] | None = None
    """Hosts that every sandbox may reach: `name`, `*.name` or `name:port`. Set-up offers some."""
    others: Literal["ask", "refuse", "allow"] = "ask"
    """What becomes of any other public host: `ask`, `refuse` or `allow`."""
    add_credentials: bool = True
    """Whether a model's key stays outside the sandbox, where the CLI can work so."""


class ClusterSettings(Section):
    url: str | None = None
    """Makes this machine a hub, which runners dial here: `tls://host:4222`. It takes a restart."""
    labels: list[Id] = []
    """What this machine offers, such as `gpu`, for `runs_on` to ask for."""
    takes_work: bool = True
    """With `false`, a hub leaves threads to its runners. Its standing groups stay."""
    lost_minutes: float = Field(default=10, gt=0, le=525_600)
    """How long a runner may be silent, while the hub listens, before it is reported as lost."""
    move_when_lost: bool = False
    """Whether a lost runner's groups move unasked. One that is only cut off is still at work."""
    silence_seconds: float = Field(15, ge=2, le=15)
    """How soon a hub and its runners take a silent peer as away. The hub's, after a restart."""

    @field_validator("url")
    @classmethod
    def _is_address(cls, url: str | None) -> str | None:
        """Whatever the scheme, the connection is TLS."""
        if not url:
            return None
        name = r"(?:[\w-]{1,63}\.)*[\w-]{1,63}|\[[0-9a-f:.]+\]"
        address = rf"(?:tls://|nats://)?({name})(?::(\d{{1,5}}))?/?"
        found = re.fullmatch(address, url.strip().lower(), re.ASCII)
        if not found or not 0 < (port := int(found[2] or 4222)) < 65536:
            raise ValueError("should be a host and a port, such as tls://hub.example.com:4222")
        if found[1] in ("0.0.0.0", "[::]"):
            raise ValueError("should be the name or address by which other machines reach this one")
        return f"tls://{found[1]}:{port}"


class RunnerSettings(Section):
    sandbox: Literal["bubblewrap", "none"] = "bubblewrap"
    """With `none`, agents run with your own rights and ask before each action."""
    network: NetworkSettings = NetworkSettings()
    """What a sandbox may reach besides its model."""
    instructions: list[str] = []
    """Markdown files for every agent, relative to the home."""
    defaults: Defaults = Defaults()
    """For whatever an agent and its role leave open."""
    limits: Limits = Limits()
    """Bounds on agents and their messages."""
    budgets: Budgets = NO_BUDGETS
    """Work stops and asks when one is spent. By default there are none."""
    memory: MemorySettings = MemorySettings()
    """What the crew learns from its work and from people's corrections."""
    integrations: dict[Id, IntegrationSettings] = {}
    """How to launch each CLI, by name."""
    roles: dict[Id, RoleSettings] = {}
    """Instructions, policy and model for a kind of agent, by id."""
    groups: dict[Id, GroupSettings] = {}
    """Standing groups of agents, by id."""
    services: dict[Id, ServiceSettings] = {}
    """Commands that Crewline keeps running, by name."""
    repositories: dict[str, RepositorySettings] = {}
    """How to set up and check each repository, by `owner/name` or a local one's folder."""
    cluster: ClusterSettings = ClusterSettings()
    """Running agents on several machines."""

    def repository(self, name: str) -> RepositorySettings:
        """The letter case of `name` does not count. One with no entry has the defaults."""
        entries = {key.casefold(): entry for key, entry in self.repositories.items()}
        return entries.get(name.casefold()) or RepositorySettings()

    def integration(self, name: str) -> IntegrationSettings:
        """One that is named after its kind needs no entry."""
        if name in self.integrations:
            return self.integrations[name]
        if name in clis.NAMES:
            return IntegrationSettings()
        raise unknown("integration", name, [*self.integrations, *clis.NAMES])

    def on_offer(self) -> tuple[str, ...]:
        """The integrations that a person may name."""
        kinds = [kind for kind in clis.NAMES if kind != "plain"]
        return tuple(dict.fromkeys([*self.integrations, *kinds]))

    def in_use(self) -> list[str]:
        """The integrations that are configured or named."""
        agents = [agent for group in self.groups.values() for agent in group.agents]
        named = [role.integration for role in self.roles.values()]
        named += [agent.integration for agent in agents]
        return list(
            dict.fromkeys([self.defaults.integration, *self.integrations, *filter(None, named)])
        )
