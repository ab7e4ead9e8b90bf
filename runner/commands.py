"""What can be asked about groups, agents and tasks. Other features have their own.

Every surface builds these and calls `Runner.execute`.
"""

from typing import Generic, TypeVar

from crewline.runner.lazy import dataclass
from crewline.runner.values import (
    Agent,
    AgentDetail,
    Checkout,
    Document,
    Group,
    MemoryAccess,
    Offer,
    Outcome,
    Started,
    Task,
)

Result = TypeVar("Result", covariant=True)

MAX_TEXT_BYTES = 1024 * 1024
PERSON = "operator"
"""The sender of what no agent sent."""


class Command(Generic[Result]):
    """A request whose answer is a `Result`. One that cannot be met raises `UserError`."""


@dataclass(frozen=True)
class OpenGroup(Command[None]):
    """Create a group with a lead agent, unless it exists. Nothing starts until it has work."""

    group: str
    """Lower-case letters, digits, `-` and `_`; at most 64."""
    title: str
    role: str | None = None
    """The lead's. By default, `defaults.role`."""
    target: str | None = None
    """The lead's `integration[/model[:effort]]`. By default, its role's."""
    parent: str | None = None
    """Makes it a side group, which stops and ends with that group and spends from its budget."""
    disposable: bool = False
    """It ends with its last task, and its workspace is freed unless that holds unpushed work."""
    slotless: bool = False
    """Its tasks take no slot of `limits.running_tasks`, as it watches over those that do."""
    repository: str | None = None
    """The name of the one that it will work on, whose `runs_on` counts in a cluster."""
    on_hub: bool = False
    """It needs what only the hub of a cluster has, such as a folder there."""
    for_role: str | None = None
    for_target: str | None = None
    """Of an agent that is about to join it or take the lead. Its machine must suit that one."""


@dataclass(frozen=True)
class SubmitTask(Command[Task]):
    """Give the group's lead a request that owes a result."""

    group: str
    text: str
    requester: str
    summary: str = ""
    """One line for lists. By default, the start of `text`."""
    key: str | None = None
    """Submitting a key again returns the first task and changes nothing."""
    checkout: Checkout | None = None
    """Brought into the workspace before the task runs, if it differs from the last one."""
    agent: str | None = None
    """The id or name of another of the group's agents, to do it instead."""
    briefed: bool = False
    """The host is asked for its context even without a checkout."""
    plan: bool = False
    """The workspace is read-only, and the result is a plan that waits for approval."""
    target: str | None = None
    """`integration[/model[:effort]]`. Another integration's task goes to an agent that has it."""
    timeout_minutes: float | None = None
    """By default, the role's."""
    background: bool = False
    """It gives way to people's requests."""
    coalesce: str | None = None
    """It joins the group's waiting task that has the same key here, if there is one."""
    documents: tuple[Document, ...] = ()
    """Instructions for this task alone."""
    owner: str | None = None
    """The plugin that submits it. The task waits while that is not being served."""
    data: str = ""
    """The owner's own JSON, up to 64 KiB. It is stored and handed back, and no agent sees it."""
    memory: MemoryAccess | None = None
    """By default, that of its repository or group. `NO_MEMORY` gives it none."""


@dataclass(frozen=True)
class CancelTask(Command[Task | None]):
    """Cancel a task and keep the agent. Answers with the task, or nothing if none was open."""

    group: str
    task: int | None = None
    """By default, the oldest open one."""


@dataclass(frozen=True)
class StopGroup(Command[tuple[Task, ...]]):
    """Stop a group's agents and keep their work. Answers with the tasks that this cancelled."""

    group: str


@dataclass(frozen=True)
class GetGroup(Command[Group]):
    """Show one group: its agents and their tasks."""

    group: str


@dataclass(frozen=True)
class ListGroups(Command[tuple[Group, ...]]):
    """Show the groups."""

    sides: bool = False
    """Also side groups, such as those of subtasks, and disposable ones that have ended."""
    active: bool = False
    """Leave out those that have ended, as a closed issue's has, and are at rest."""


@dataclass(frozen=True)
class SkimGroups(Command[tuple[tuple[Group, ...], int]]):
    """The active groups without the older threads where nothing goes on, and the count of those."""

    newest: int = 0
    """So many threads are kept in any case."""
    also: frozenset[str] = frozenset()


@dataclass(frozen=True)
class LoginChanged(Command[None]):
    """Say that an integration's login was renewed, so that tasks held for it go on."""

    integration: str


@dataclass(frozen=True)
class StartGroup(Command[tuple[Started, ...]]):
    """Start each of a group's agents that is not running."""

    group: str


@dataclass(frozen=True)
class ResumeGroup(Command[Group]):
    """Let agents that were paused for answering each other go on."""

    group: str


@dataclass(frozen=True)
class StartAgent(Command[Started]):
    """Start an agent, resuming its session, and keep it running."""

    agent: str
    """Its id, or a name that only one agent has."""


@dataclass(frozen=True)
class StopAgent(Command[Agent]):
    """Stop an agent and cancel its tasks. Its session, work and messages are kept."""

    agent: str
    """Its id, or a name that only one agent has."""


@dataclass(frozen=True)
class RestartAgent(Command[Started]):
    """Give an agent a new process with the present settings, in the same session."""

    agent: str
    """Its id, or a name that only one agent has."""


@dataclass(frozen=True)
class InterruptAgent(Command[Agent]):
    """End an agent's turn, and keep it running."""

    agent: str
    """Its id, or a name that only one agent has."""


@dataclass(frozen=True)
class GetAgent(Command[AgentDetail]):
    """Show one agent: what it does or waits for, its progress and its recent transitions."""

    agent: str
    """Its id, or a name that only one agent has."""
    group: str | None = None
    """Look in this group only."""


@dataclass(frozen=True)
class ReadScreen(Command[str]):
    """Show an agent's terminal, or its last screen if it is not running. The text is untrusted."""

    agent: str
    """Its id, or a name that only one agent has."""
    history: int = 200
    """How many lines that scrolled away to include."""


@dataclass(frozen=True)
class ReportProgress(Command[None]):
    """Say how your work stands. People see it in the status and on the dashboard."""

    agent: str
    summary: str
    """One or two sentences. Each field takes up to 1,000 characters."""
    stage: str | None = None
    """A word or two, such as `testing`."""
    next_step: str | None = None
    blocker: str | None = None
    """What you need in order to go on. It flags you for attention."""
    outcome: Outcome | None = None
    """Only when the work is over."""
    todos: tuple[str, ...] = ()
    """Your whole to-do list, up to 50 short items. Start each finished one with `[x]`."""


@dataclass(frozen=True)
class GetOffer(Command[Offer]):
    """Name the roles, integrations and standing groups that there are."""


@dataclass(frozen=True)
class JoinGroup(Command[Agent]):
    """Add an agent, named after its role, to a group that `config.yaml` does not declare."""

    group: str
    role: str
    target: str | None = None
    """`integration[/model[:effort]]`. By default, the role's."""
    key: str | None = None
    """Using a key again returns the first agent and changes nothing."""


@dataclass(frozen=True)
class LeaveGroup(Command[None]):
    """Remove an agent that joined, and cancel its tasks. The workspace stays as it is."""

    group: str
    agent: str
    """Its id or its name."""


@dataclass(frozen=True)
class ChangeLead(Command[Agent]):
    """Replace a group's lead. The new one gets its role, workspace, open tasks and messages."""

    group: str
    target: str | None
    """`integration[/model[:effort]]`."""
    key: str | None = None
    """Using a key again returns the first agent and changes nothing."""
    role: str | None = None
    """In place of the old lead's."""


@dataclass(frozen=True)
class ListPastAgents(Command[tuple[Agent, ...]]):
    """Show the agents that were removed from a group, or replaced."""

    group: str
    sides: bool = False
    """Also every agent of its side groups, whose spending counts as the group's."""
