"""The subtasks of a group's open tasks, as a dashboard shows them."""

from collections.abc import Iterator, Sequence

from crewline.bot.publish import wording
from crewline.bot.publish.filter import OutputFilter
from crewline.runner.values import Task, TaskState

WAITING = "⏳ **Waiting for subtasks**"
_SHOWN = 20
_TITLE = 60
_MARKS = {
    TaskState.QUEUED: "⬜",
    TaskState.RUNNING: "🔵",
    TaskState.DONE: "✅",
    TaskState.FAILED: "❌",
    TaskState.CANCELLED: "🚫",
}


def are_awaited(task: Task, subtasks: Sequence[Task]) -> bool:
    return any(each.parent == task.id and each.ended_at is None for each in subtasks)


def sections(subtasks: Sequence[Task], output: OutputFilter) -> list[str]:
    """Titles and states only: a result is for the parent."""
    if not subtasks:
        return []
    ids = {each.id for each in subtasks}
    lines = list(_tree([each for each in subtasks if each.parent not in ids], subtasks, output))
    if len(lines) > _SHOWN:
        lines[_SHOWN:] = [f"- and {len(lines) - _SHOWN} more"]
    ended = sum(each.ended_at is not None for each in subtasks)
    return ["\n".join([f"**Subtasks** · {ended} of {len(subtasks)} ended", *lines])]


def _tree(level: Sequence[Task], subtasks: Sequence[Task], output: OutputFilter) -> Iterator[str]:
    for task in level:
        facts = [output.inline(task.summary, _TITLE), f"`{task.integration}`"]
        if task.started_at and task.ended_at:
            facts.append(wording.took(task.ended_at - task.started_at))
        yield f"- {'⏳' if task.waiting else _MARKS[task.state]} {' · '.join(facts)}"
        children = [each for each in subtasks if each.parent == task.id]
        yield from (f"  {line}" for line in _tree(children, subtasks, output))
