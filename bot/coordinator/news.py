"""Which of a worker's events the coordinator hears of, and in what words. No I/O."""

from dataclasses import dataclass

from crewline.runner.events import AgentChanged, BellRang, Event, PromptOpened, TaskEnded, TaskHeld
from crewline.runner.values import Activity, Cause, TaskState


@dataclass(frozen=True)
class News:
    key: str
    """The same whenever the same event is replayed."""
    task_key: str | None
    what: str
    untrusted: str | None = None


def news_of(event: Event, task_in_hand: str) -> News | None:
    match event:
        case TaskEnded(task=task):
            what = f"failed ({task.cause})"
            if task.state is TaskState.DONE:
                what = "finished"
            elif task.state is TaskState.CANCELLED:
                what = "had its task cancelled"
            elif task.cause is Cause.CRASH:
                return News(_crash(task.agent, task.key), task.key, "crashed", task.result)
            return News(f"ended:{task.id}", task.key, what, task.result)
        case TaskHeld(task=task, cause=cause):
            return News(f"held:{task.id}:{cause}", task.key, f"has stalled ({cause})", event.detail)
        case BellRang(task=task):
            return News(f"bell:{task.id}", task.key, "rang the terminal bell")
        case PromptOpened(agent=agent):
            what = "has stalled at a dialog in its terminal"
            return News(f"prompt:{agent.id}:{agent.since}", task_in_hand, what, event.prompt)
        case AgentChanged(agent=agent) if agent.activity is Activity.STUCK:
            what = "has stalled, with no sign of work"
            return News(f"stuck:{agent.id}:{agent.since}", task_in_hand, what, agent.reason)
        case AgentChanged(agent=agent) if agent.activity is Activity.CRASHED:
            return News(_crash(agent.id, task_in_hand), task_in_hand, "crashed", agent.reason)
    return None


def _crash(agent: str, task_key: str | None) -> str:
    """A crash in a turn is two events, and one piece of news."""
    return f"crash:{agent}:{task_key}"
