"""Groups, agents and tasks as plain data, of which commands, events and answers are made."""

from dataclasses import field
from enum import StrEnum
from typing import Literal

from crewline.runner.jobs.values import Job
from crewline.runner.lazy import dataclass

Recovery = Literal["restarting", "recovered", "failed"]
Outcome = Literal["succeeded", "failed"]
Absence = Literal["away", "lost"]

LOCAL = "local-"
"""How the key of a repository on this machine starts."""
HUB = "hub"
"""In a cluster, the name of the machine that the others have joined."""


@dataclass(frozen=True)
class Identity:
    name: str
    email: str


@dataclass(frozen=True)
class Checkout:
    """What a group's workspace holds."""

    repository: str
    """A lasting key of letters, digits, `-` and `_`. `Host.remote` turns it into a URL."""
    base: str
    """The branch that the work starts from, or is compared with."""
    ref: str | None = None
    """A full ref to fetch as well, when the work is on something other than `base`."""
    commit: str | None = None
    """The commit to check out. By default, the tip of `ref`, or else of `base`."""
    trusted: bool = True
    """False for an outsider's code: it needs a sandbox, and gets no copied files and no cache."""
    name: str = ""
    """What the repository is called under `repositories` in the settings."""
    author: Identity | None = None
    """Whom the workspace's commits name as their author. By default, Crewline."""
    export: bool = False
    """The workspace is a new repository that holds this commit's files, and no history."""
    public: bool = False
    """Anyone may read the repository, so an outsider's code may read its memory too."""
    asked_in: str | None = None
    """The key of the repository where the work was asked for, if that is another one."""

    @property
    def is_local(self) -> bool:
        return self.repository.startswith(LOCAL)


@dataclass(frozen=True)
class MemoryAccess:
    """What a task has to do with memory. None leaves a field to its repository or group."""

    read: tuple[str, ...] | None = None
    """The audiences whose accounts it may see."""
    write: str | None = None
    """The audience that learns from it. With `""`, none does."""
    hints: tuple[str, ...] = ()
    """What to match accounts on, in place of the request, the branch and the changed paths."""
    related: tuple[str, ...] = ()
    """Groups whose summaries come right after those of its own."""


NO_MEMORY = MemoryAccess(read=(), write="")


@dataclass(frozen=True)
class Remote:
    """How to reach a repository right now."""

    url: str
    authorization: str | None = None
    """The value of the HTTP header. It stays out of URLs, arguments and files."""


@dataclass(frozen=True, repr=False)
class Secrets:
    """What a host holds, and no commit may."""

    values: frozenset[str] = frozenset()
    pattern: str = ""
    """A regular expression for credentials in general, which a commit message may not hold."""


class TaskState(StrEnum):
    QUEUED = "queued"
    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"
    CANCELLED = "cancelled"


class Cause(StrEnum):
    """Why a task failed, or why it is held."""

    LOGIN = "login"
    USAGE_LIMIT = "usage_limit"
    BUDGET = "budget"
    PAUSED = "paused"
    MODEL = "model"
    LAUNCH = "launch"
    CREDENTIAL = "credential"
    """An outsider's code would have run beside one."""
    SET_UP = "set_up"
    WORKSPACE = "workspace"
    CRASH = "crash"
    TIME_LIMIT = "time_limit"
    RESOURCE_LIMIT = "resource_limit"
    NOT_RECEIVED = "not_received"
    NO_RESULT = "no_result"
    GAVE_UP = "gave_up"
    INTERRUPTED = "interrupted"
    FORGOTTEN = "forgotten"
    """Its runner was restored from a backup."""
    MACHINE = "machine"
    INTERNAL = "internal"


class Activity(StrEnum):
    STARTING = "starting"
    WORKING = "working"
    WAITING = "waiting"
    IDLE = "idle"
    STUCK = "stuck"
    HIBERNATING = "hibernating"
    STOPPED = "stopped"
    CRASHED = "crashed"


@dataclass(frozen=True)
class Usage:
    """Tokens. `input` leaves out those that were read from a cache or written to it."""

    input: int = 0
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0
    cost: float | None = None
    """In US dollars, as the CLI reports it. None where it reports no price."""

    @property
    def tokens(self) -> int:
        return self.input + self.output + self.cache_read + self.cache_write


@dataclass(frozen=True)
class Document:
    """Instructions that come with one task."""

    name: str
    text: str


@dataclass(frozen=True)
class Task:
    id: int
    group: str
    agent: str
    key: str | None
    summary: str
    requester: str
    state: TaskState
    created_at: float
    started_at: float | None = None
    ended_at: float | None = None
    result: str | None = None
    """The agent's answer; for a failure, the details. Untrusted either way."""
    cause: Cause | None = None
    integration: str = ""
    """With `model`, `effort` and `timeout_minutes`, it was fixed when the task was admitted."""
    model: str | None = None
    effort: str | None = None
    timeout_minutes: float = 0
    background: bool = False
    owner: str | None = None
    data: str = ""
    merged: int = 0
    """How many later submissions joined it."""
    queued_for: str | None = None
    """What keeps it from starting. Among a group's tasks, only a stopped plugin is named."""
    waiting: bool = False
    """Its agent has ended the turn, and goes on when a job or a subtask ends."""
    parent: int | None = None
    """The task that it is a subtask of."""


@dataclass(frozen=True)
class Progress:
    """What an agent last said of its own work. Untrusted."""

    summary: str
    stage: str | None
    next_step: str | None
    blocker: str | None
    outcome: Outcome | None
    at: float
    todos: tuple[str, ...] = ()
    """Those that are done start with `[x]`."""


@dataclass(frozen=True)
class Role:
    id: str
    short_name: str
    description: str = ""
    icon: str | None = None
    colour: str | None = None


@dataclass(frozen=True)
class Agent:
    id: str
    group: str
    name: str
    integration: str
    activity: Activity
    reason: str | None
    """What it waits for, or why it stopped. May quote the agent, so it is untrusted."""
    since: float
    generation: int
    """How many runs it has had."""
    session: str | None
    role: Role | None = None
    running: bool = False
    """Whether it has a live pane."""
    exit_status: int | None = None
    """Of its last run, if that ended by itself."""
    progress: Progress | None = None
    usage: Usage = field(default_factory=Usage)
    attention: str | None = None
    """Why a person should look, if one should. Untrusted."""
    recovery: Recovery | None = None
    """After a crash, until it has worked again or is started by hand."""


@dataclass(frozen=True)
class Transition:
    at: float
    activity: Activity
    reason: str | None


@dataclass(frozen=True)
class AgentDetail:
    agent: Agent
    waiting_messages: int
    transitions: tuple[Transition, ...]
    """The last few, oldest first."""


@dataclass(frozen=True)
class Started:
    agent: str
    outcome: Literal["started", "already_running", "waiting", "failed"]
    detail: str | None = None


@dataclass(frozen=True)
class Group:
    id: str
    title: str
    agents: tuple[Agent, ...]
    """The lead comes first."""
    open_tasks: tuple[Task, ...]
    """Oldest first, but those that wait for a job or a subtask come last."""
    last_task: Task | None
    """The one that ended last."""
    paused: bool = False
    """Its agents' messages are held, because they went on answering each other."""
    standing: bool = False
    """`config.yaml` declares it."""
    has_clone: bool = False
    """A repository has been checked out for it."""
    jobs: tuple[Job, ...] = ()
    """Those that are running, with the end of their logs."""
    branch: str | None = None
    """The one that its clone was made on."""
    parent: str | None = None
    """Set for a side group."""
    top: str | None = None
    """For a side group, the ancestor that is no side group."""
    disposable: bool = False
    subtasks: tuple[Task, ...] = ()
    """All below its open tasks, oldest first, without their results."""
    runner: str | None = None
    """The machine that it is on. None unless there is a cluster."""
    absence: Absence | None = None
    """Set while that machine is not heard. All else is then as it was last seen."""


@dataclass(frozen=True)
class Caller:
    """An agent, as its run's capability names it."""

    group: str
    agent: str
    run: int
    generation: int


@dataclass(frozen=True)
class Offer:
    roles: tuple[str, ...]
    integrations: tuple[str, ...]
    standing_groups: tuple[str, ...]
    configured: tuple[str, ...] = ()
    """The integrations that the settings name, but for plain commands. The default is first."""
