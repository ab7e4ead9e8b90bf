"""What to do next for one agent, and what to call its state. Pure."""

from dataclasses import dataclass
from enum import Enum, auto
from math import inf

from crewline.runner.pool.records import Member, Run, Wanted, Work
from crewline.runner.settings import Limits
from crewline.runner.values import Activity

MOST_CRASHES = 3


@dataclass(frozen=True)
class Patience:
    """In seconds."""

    start: float = 60
    tools: float = 10
    """For a ready CLI to ask for our MCP tools. Then it goes on without them."""
    taking_tools: float = 0.15
    """For it to take them in, of which it gives no sign."""
    receipt: float = 10
    enter: float = 0.5
    """Before Enter is pressed again. It doubles each time."""
    interrupt: float = 2
    transcript: float = 1
    """Between looks at the transcript during a turn, for the ends that fire no hook."""
    closing: float = 30
    """For a turn that is over its budget to end, once the model has given its answer."""
    typing: float = 10
    """After a person's last key in the pane."""
    restart: float = 1
    """After a crash, for each crash in a row."""
    limit: float = 60
    """Before a usage limit with no reset time is tried again. It doubles each time."""
    preparer: float = 300
    """For a task's owner to revise or drop it."""
    stable: float = 60
    """A run that crashes sooner than this continues a row of crashes."""
    limits: float = 2
    """Between looks at memory, processes and disk while there is work."""


class Step(Enum):
    REST = auto()
    PREPARE_TASK = auto()
    PREPARE_WORKSPACE = auto()
    LAUNCH = auto()
    PASS_NOTICES = auto()
    FIND_INPUT_BOX = auto()
    GIVE_UP_START = auto()
    GATHER_CONTEXT = auto()
    PASTE = auto()
    PRESS_ENTER = auto()
    INTERRUPT = auto()
    TIME_OUT = auto()
    HIBERNATE = auto()
    END_RUN = auto()


@dataclass(frozen=True)
class Wait:
    """Until something happens, or `until` at the latest."""

    until: float = inf


@dataclass(frozen=True)
class Situation:
    member: Member
    run: Run | None
    work: Work | None
    now: float
    patience: Patience
    limits: Limits
    has_context: bool = True
    resumable: bool = True
    """Ending its run would lose nothing."""
    must_yield: bool = False
    interrupt_wanted: bool = False

    def at(self, moment: float, step: Step) -> Step | Wait:
        return step if self.now >= moment else Wait(moment)


def next_step(given: Situation) -> Step | Wait:
    member, run = given.member, given.run
    if run is None:
        return Step.REST if member.halted else _without_a_run(given)
    if member.halted or run.generation <= member.retired:
        return Step.END_RUN
    if not run.ready:
        return _while_starting(given, run)
    if run.in_a_turn:
        return _during_a_turn(given, run)
    return _while_idle(given, run)


def _without_a_run(given: Situation) -> Step | Wait:
    member, work = given.member, given.work
    if work is None:
        if member.wanted is Wanted.ON_DEMAND:
            return Step.REST
        return given.at(member.since + member.crashes * given.patience.restart, Step.LAUNCH)
    if work.provisional:
        return Step.PREPARE_TASK
    return Step.PREPARE_WORKSPACE if work.unprepared else Step.LAUNCH


def _while_starting(given: Situation, run: Run) -> Step | Wait:
    give_up = run.started_at + given.patience.start
    if not given.has_context:
        return Step.GATHER_CONTEXT
    if given.now < give_up:
        return Step.FIND_INPUT_BOX if run.announced else Step.PASS_NOTICES
    return Step.GIVE_UP_START


def _during_a_turn(given: Situation, run: Run) -> Step | Wait:
    paste, work, now, patience = run.paste, given.work, given.now, given.patience
    if run.interrupted_at is not None:
        overdue = now >= run.interrupted_at + patience.interrupt
        return Step.END_RUN if overdue else Wait(now + patience.transcript / 20)
    if paste and not paste.received:
        give_up = paste.at + patience.receipt
        again = paste.at + patience.enter * (2**paste.enters - 1)
        # Enter in an open dialog approves it, and any turn may open one.
        if run.busy or run.dialog or max(again, now) >= give_up:
            return given.at(give_up, Step.END_RUN)
        return given.at(again, Step.PRESS_ENTER)
    if given.interrupt_wanted or (paste and (work is None or work.delivery != paste.delivery)):
        return Step.INTERRUPT
    if paste and paste.deadline and not run.dialog and now >= paste.deadline:
        return Step.TIME_OUT
    return Wait(now + patience.transcript)


def _while_idle(given: Situation, run: Run) -> Step | Wait:
    if work := given.work:
        if work.provisional:
            return Step.PREPARE_TASK
        if work.is_plan != run.planning or work.target not in (None, run.target):
            return Step.END_RUN
        if work.unprepared and not work.workspace_current:
            return Step.PREPARE_WORKSPACE
        return Step.PASTE if given.has_context else Step.GATHER_CONTEXT
    if not given.resumable:
        return Wait()
    if given.must_yield:
        return Step.HIBERNATE
    # A transcript's last records, with the tokens spent, come just after the hook.
    if given.now < (settled := run.heard_at + given.patience.transcript):
        return Wait(settled)
    return given.at(run.heard_at + given.limits.idle_minutes * 60, Step.HIBERNATE)


def activity_of(run: Run, now: float, limits: Limits) -> tuple[Activity, str | None]:
    if not run.ready:
        return Activity.STARTING, None
    if run.dialog:
        return Activity.WAITING, run.dialog[:200]
    if not run.busy:
        return Activity.IDLE, None
    if now - run.heard_at >= limits.stuck_minutes * 60:
        return Activity.STUCK, f"no sign of life for {limits.stuck_minutes:g} minutes"
    return Activity.WORKING, None
