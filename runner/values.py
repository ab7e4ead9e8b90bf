"""The plain data that commands, events and answers are made of."""

from dataclasses import dataclass
from enum import StrEnum


@dataclass(frozen=True)
class Checkout:
    """What a group's workspace holds."""

    repository: str
    """A lasting key of letters, digits, `-` and `_`. `Remotes` turns it into a URL."""
    base: str
    """The branch that the work starts from, or is compared with."""
    ref: str | None = None
    """A full ref to fetch as well, when the work is on something other than `base`."""
    commit: str | None = None
    """The commit to check out. By default, the tip of `ref`, or else of `base`."""
    trusted: bool = True
    """False for an outsider's code, which is never checked out without a sandbox."""


@dataclass(frozen=True)
class Remote:
    """How to reach a repository right now."""

    url: str
    authorization: str | None = None
    """The value of the HTTP header. It stays out of URLs, arguments and files."""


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
    MODEL = "model"
    LAUNCH = "launch"
    WORKSPACE = "workspace"
    CRASH = "crash"
    TIME_LIMIT = "time_limit"
    NOT_RECEIVED = "not_received"
    NO_RESULT = "no_result"
    INTERRUPTED = "interrupted"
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


@dataclass(frozen=True)
class Group:
    id: str
    title: str
    agents: tuple[Agent, ...]
    """The lead comes first."""
    open_tasks: tuple[Task, ...]
    """Oldest first."""
    last_task: Task | None
    """The one that ended last."""
