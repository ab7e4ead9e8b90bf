"""What becomes of a message when its turn or its run ends. Pure."""

from dataclasses import dataclass

from crewline.runner.integrations.signals import Answered, Failed
from crewline.runner.messages.deliveries import Reminder
from crewline.runner.pool.records import Work
from crewline.runner.values import Cause

MOST_MISSES = 2
MOST_CARRY_ONS = 2


@dataclass(frozen=True)
class Done:
    result: str = ""


@dataclass(frozen=True)
class Fail:
    cause: Cause
    detail: str = ""


@dataclass(frozen=True)
class Again:
    """Paste it once more. With no reminder, the agent never saw it."""

    reminder: Reminder | None


@dataclass(frozen=True)
class Keep:
    """It waits, at no cost to its tries, until the agent can work again."""


Fate = Done | Fail | Again | Keep


def after_turn(work: Work, end: Answered | Failed, *, service_was_down: bool) -> Fate:
    match end:
        case Answered() | Failed(Cause.INTERRUPTED) if not work.task:
            return Done()
        case Answered(text, jobs_running):
            if (jobs_running or not text.strip()) and work.reminder is not Reminder.REPORT_BACK:
                return Again(Reminder.REPORT_BACK)
            return Done(text) if text.strip() else Fail(Cause.NO_RESULT)
        case Failed(Cause.LOGIN | Cause.USAGE_LIMIT):
            return Keep()
        # The service is the agent's only way to its model.
        case Failed(Cause.MODEL) if service_was_down and work.reminders < MOST_CARRY_ONS:
            return Again(Reminder.CARRY_ON)
        case _:
            return Fail(end.cause, end.detail)


def after_run(work: Work, *, seen: bool, crash: str | None) -> Fate:
    """`crash` describes the CLI's own exit. It is None if the pane was closed or lost."""
    if not seen:
        if work.misses < MOST_MISSES:
            return Again(None)
        return Fail(Cause.CRASH, crash) if crash else Fail(Cause.NOT_RECEIVED)
    # Whoever waits for a task hears of a crash at once. Nobody waits for a message.
    # One that crashes the CLI each time must die before the crash-loop guard stops the agent.
    if not (crash and work.task) and work.reminders < (1 if crash else MOST_CARRY_ONS):
        return Again(Reminder.CARRY_ON)
    return Fail(Cause.CRASH, crash or "The agent's terminal was lost again and again.")
