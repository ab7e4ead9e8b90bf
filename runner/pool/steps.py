"""What to do next for one agent, and what to call its state. Pure."""

from dataclasses import dataclass
from enum import Enum, auto

from crewline.runner.pool.records import Member, Run, Wanted, Work
from crewline.runner.values import Activity


@dataclass(frozen=True)
class Patience:
    """In seconds."""

    start: float = 60
    receipt: float = 10
    enter: float = 0.5
    """Before Enter is pressed again. It doubles each time."""
    interrupt: float = 2
    transcript: float = 1
    """Between looks at the transcript during a turn, for the ends that fire no hook."""
    idle: float = 30 * 60


class Step(Enum):
    REST = auto()
    PREPARE_WORKSPACE = auto()
    LAUNCH = auto()
    FIND_INPUT_BOX = auto()
    GIVE_UP_START = auto()
    GATHER_CONTEXT = auto()
    PASTE = auto()
    PRESS_ENTER = auto()
    INTERRUPT = auto()
    TIME_OUT = auto()
    END_RUN = auto()


@dataclass(frozen=True)
class Wait:
    """Until something happens, or `until` at the latest."""

    until: float


def next_step(
    member: Member,
    run: Run | None,
    work: Work | None,
    *,
    has_context: bool,
    now: float,
    patience: Patience,
) -> Step | Wait:
    def step_at(moment: float, step: Step) -> Step | Wait:
        return step if now >= moment else Wait(moment)

    halted = member.wanted is Wanted.STOPPED or member.hold is not None
    if run is None:
        if halted or work is None:
            return Step.REST
        return Step.PREPARE_WORKSPACE if work.workspace_note is None else Step.LAUNCH
    if halted or run.generation <= member.retired:
        return Step.END_RUN
    if not run.ready:
        if run.announced and now < run.started_at + patience.start:
            return Step.FIND_INPUT_BOX
        if work and not has_context:
            return Step.GATHER_CONTEXT
        return step_at(run.started_at + patience.start, Step.GIVE_UP_START)
    if run.interrupted_at is not None:
        if now >= run.interrupted_at + patience.interrupt:
            return Step.END_RUN
        return Wait(now + patience.transcript / 20)

    paste = run.paste
    if paste and not paste.received:
        give_up = paste.at + patience.receipt
        again = paste.at + patience.enter * (2**paste.enters - 1)
        # Enter in an open dialog approves it, and any turn may open one.
        if run.busy or run.dialog or max(again, now) >= give_up:
            return step_at(give_up, Step.END_RUN)
        return step_at(again, Step.PRESS_ENTER)
    if paste and (work is None or work.delivery != paste.delivery):
        return Step.INTERRUPT
    if paste and paste.deadline and not run.dialog and now >= paste.deadline:
        return Step.TIME_OUT
    if run.busy or run.dialog:
        return Wait(now + patience.transcript)

    if work is None:
        return step_at(run.heard_at + patience.idle, Step.END_RUN)
    if work.workspace_note is None and not work.workspace_current:
        return Step.PREPARE_WORKSPACE
    return Step.PASTE if has_context else Step.GATHER_CONTEXT


def activity_of(run: Run) -> tuple[Activity, str | None]:
    if not run.ready:
        return Activity.STARTING, None
    if run.dialog:
        return Activity.WAITING, run.dialog[:200]
    return Activity.WORKING if run.busy else Activity.IDLE, None
