"""What is known of an agent, of its run and of the message at the head of its queue."""

from dataclasses import dataclass, field, replace
from enum import StrEnum

from crewline.runner.assignments import Assignment, Choice, Target, assign
from crewline.runner.clocks import JUMP_SECONDS, clock_gap
from crewline.runner.messages.deliveries import Reminder
from crewline.runner.messages.values import ContentType, Intent
from crewline.runner.settings import RunnerSettings
from crewline.runner.values import Activity, Cause, Checkout

SUPERVISOR = "Crewline's job supervisor"
"""The sender of the outcome of a job that has no task."""


class Wanted(StrEnum):
    STOPPED = "stopped"
    GIVEN_UP = "given_up"
    """It could not be kept running, and waits for a person."""
    ON_DEMAND = "on_demand"
    """It runs when it has a message."""
    RUNNING = "running"


@dataclass(frozen=True)
class Session:
    """The CLI's own conversation."""

    id: str
    kind: str
    transcript: str | None = None
    """Relative to the agent's home."""
    transcript_offset: int = 0
    prompted: bool = False
    """A CLI cannot resume a session that never had a prompt."""
    last_task_key: str | None = None
    last_call: str | None = None
    billed: float = 0
    """The CLI's own running total of its cost."""


@dataclass(frozen=True)
class Member:
    id: str
    group: str
    integration: str
    wanted: Wanted
    hold: Cause | None
    """Why it may not be launched for now."""
    activity: Activity
    reason: str | None
    since: float
    generation: int
    retired: int
    """Runs up to this generation must end."""
    crashes: int
    """In a row."""
    session: Session | None
    """The last one that had a prompt."""
    choice: Choice | None = None

    @property
    def halted(self) -> bool:
        return self.wanted in (Wanted.STOPPED, Wanted.GIVEN_UP) or self.hold is not None

    def assignment(self, settings: RunnerSettings) -> Assignment:
        return assign(settings, self.group, self.id, self.integration, self.choice)


@dataclass(frozen=True)
class Paste:
    """The message that a run has in hand."""

    delivery: int
    tag: str
    at: float
    received: bool = False
    enters: int = 1
    deadline: float | None = None


@dataclass(frozen=True)
class Run:
    id: int
    generation: int
    started_at: float
    heard_at: float
    session: Session
    resumed: bool
    prompt_digest: str = ""
    endpoints: tuple[str, ...] = ()
    hosts: tuple[str, ...] = ()
    sandboxed: bool = True
    outsiders_code: bool = False
    """It was started for a workspace that has held some."""
    login: str | None = None
    """The root of the `SharedLogin` that it can write."""
    input_box: str = ""
    spool_offset: int = 0
    announced: bool = False
    """The CLI has said that it is ready, or is one that never does."""
    ready: bool = False
    busy: bool = False
    jobs_running: bool = False
    box_filled: bool = False
    """An interrupted prompt lies in the input box, and would join the next paste."""
    turn: str | None = None
    dialog: str | None = None
    dialog_at: float = 0
    requests: tuple[tuple[str, str], ...] = ()
    """The ticket and the call of each dialog that waits for a decision."""
    has_asked: bool = False
    planning: bool = False
    """It was started read-only, for a plan."""
    paste: Paste | None = None
    taken: str | None = None
    """The tag of the last message that a hook handed over in this turn."""
    interrupted_at: float | None = None
    target: Target | None = None
    closing: bool = False
    """The model has given its answer, and the CLI has yet to say that the turn has ended."""
    unbriefed: bool = False
    """Its session is new, and has not yet been told of the conversation so far."""

    clock_gap: float = field(default_factory=clock_gap, compare=False)
    """As it was when the run's times were written."""

    @property
    def in_a_turn(self) -> bool:
        return bool(self.paste or self.busy or self.dialog or self.interrupted_at is not None)

    def on_the_clock(self, gap: float, now: float) -> "Run":
        """The same run if the clock has not moved. Else its times move along with it."""
        if abs(moved := gap - self.clock_gap) <= JUMP_SECONDS:
            return self

        def past(moment: float) -> float:
            return min(moment + moved, now)

        paste = self.paste
        if paste:
            deadline = paste.deadline and paste.deadline + moved
            paste = replace(paste, at=past(paste.at), deadline=deadline)
        return replace(
            self,
            clock_gap=gap,
            # Once it is ready, this is only compared with the times of files, which stay.
            started_at=self.started_at if self.ready else past(self.started_at),
            heard_at=past(self.heard_at),
            dialog_at=self.dialog_at and past(self.dialog_at),
            interrupted_at=self.interrupted_at and past(self.interrupted_at),
            paste=paste,
        )

    def time_left(self, now: float) -> float | None:
        """For the task in hand. The clock stands still while a dialog is open."""
        if not (self.paste and self.paste.deadline):
            return None
        return self.paste.deadline - (self.dialog_at if self.dialog else now)


@dataclass(frozen=True)
class Work:
    """An open delivery, with its message, and its task if it has one."""

    delivery: int
    tag: str
    misses: int
    reminders: int
    reminder: Reminder | None
    group: str
    number: int
    sender: str
    sender_name: str | None
    hops: int
    intent: Intent
    content_type: ContentType
    conversation: str
    reply_to: int | None
    text: str
    task: int | None
    key: str | None
    checkout: Checkout | None
    time_limit: float | None
    workspace_note: str | None
    """None until the workspace has been prepared for this task."""
    workspace_current: bool
    """The workspace was last prepared for the same checkout."""
    briefed: bool = False
    is_plan: bool = False
    spent: float = 0
    """Of its time limit, in the turns before it waited for a job."""
    rank: int = 0
    target: Target | None = None
    """A task's, as it was admitted. A message takes whatever run there is."""
    owner: str | None = None
    background: bool = False
    slotless: bool = False
    root: int | None = None
    lane: str | None = None
    provisional: bool = False
    """Its task may yet be joined, overtaken or revised."""
    documented: bool = False
    has_memory: bool = False
    """False while memory is empty, which spares its paste every look-up."""

    @property
    def unprepared(self) -> bool:
        return self.checkout is not None and self.workspace_note is None

    @property
    def heading(self) -> str:
        if self.task:
            return f"Task from {self.sender}."
        # A name is free text, so it is quoted, and the id follows it.
        who = f"{self.sender_name!r} ({self.sender})" if self.hops else "the operator"
        who = SUPERVISOR if self.sender == SUPERVISOR else who
        facts = [f"intent {self.intent}", self.content_type, f"conversation {self.conversation}"]
        facts += [f"reply to {self.reply_to}"] if self.reply_to else []
        return f"Message {self.number} from {who}; {'; '.join(facts)}."
