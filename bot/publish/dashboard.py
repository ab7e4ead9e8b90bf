"""A group at a glance. Short lines and no table, so that it reads well on a phone."""

from collections.abc import Sequence
from dataclasses import dataclass

from crewline.bot.publish import boxes, jobs, moves, subtasks, wording
from crewline.bot.publish.boxes import Box
from crewline.bot.publish.filter import OutputFilter
from crewline.runner.values import Activity, Cause, Group, Progress, Task, TaskState, Usage

ASKS = {
    "permission": "a permission",
    "question": "a question",
    "plan": "a plan",
    "limit": "a usage limit",
    "budget": "a budget",
    "consent": "your consent",
    "network": "a host",
}
NEEDS_YOU = "🟠 **Needs you**"

_STOP = Box("Stop", "stop")
_RETRY = Box("Retry the last task", "retry")
_REVIEW = Box(
    "Review the changes",
    "do Review the changes in this workspace. Report faults and risks, and change nothing.",
)
COMMANDS = frozenset(box.line for box in (_STOP, _RETRY, _REVIEW))
_DONE = "[x]"
_TODOS_SHOWN = 12
_CHECKS_SHOWN = 3
_QUEUE_SHOWN = 5
_STAGE = 30
_SUMMARY = 80
_EXCERPT = 140


@dataclass(frozen=True)
class Ask:
    """An open decision."""

    number: int
    kind: str
    url: str | None


@dataclass(frozen=True)
class Checks:
    total: int = 0
    pending: int = 0
    failed: tuple[str, ...] = ()
    """Their names. Untrusted."""


@dataclass(frozen=True)
class Surroundings:
    """What the bot knows of a thread, and the runner does not."""

    asks: tuple[Ask, ...] = ()
    checks: Checks = Checks()
    can_retry: bool = False
    past: tuple[Usage, ...] = ()
    """What was used by agents that have been replaced or removed."""


def offers(group: Group, around: Surroundings | None, more: Sequence[Box] = ()) -> str:
    """The boxes whose commands would do something now, and then plugins' `more`."""
    last, offered = group.last_task, []
    if group.open_tasks or group.jobs:
        offered = [_STOP]
    elif last:
        if last.state is not TaskState.DONE and around and around.can_retry:
            offered.append(_RETRY)
        has_reviewer = any(box.command == "review" for box in more)
        if last.started_at is not None and group.has_clone and not (has_reviewer or _STOP in more):
            offered.append(_REVIEW)
    offered = [*dict.fromkeys([*offered, *more])]
    return ("---\n\n" if offered else "") + boxes.section(offered)


def of_panels(
    group: Group, sections: Sequence[str], around: Surroundings, output: OutputFilter
) -> str:
    absence = [moves.ABSENT[group.absence]] if group.absence else []
    checks = [f"**CI:** {_checks(around.checks, output)}"] if around.checks.total else []
    return "\n\n".join([*absence, *sections, *checks])


def render(
    group: Group,
    output: OutputFilter,
    now: float,
    around: Surroundings | None = None,
    *,
    private: bool,
    busy: str = "",
) -> str:
    """`busy` says what a plugin is doing for the group."""
    around = around or Surroundings()
    if not group.agents:
        return wording.NO_AGENT
    lead = group.agents[0]
    current = group.open_tasks[0] if group.open_tasks else None
    doer = (agent for agent in group.agents if current and agent.id == current.agent)
    lead = next(doer, lead)
    if current is None:
        state = busy or wording.AT_REST.get(lead.activity, wording.IDLE)
    elif current.waiting:
        state = subtasks.WAITING if subtasks.are_awaited(current, group.subtasks) else jobs.WAITING
    elif current.started_at is None:
        state = wording.BUSY.get(lead.activity, wording.QUEUED)
    else:
        state = wording.BUSY.get(lead.activity, wording.BUSY[Activity.WORKING])
        state += f" · {wording.elapsed(now - current.started_at)}"

    facts = [
        f"**Agent:** `{agent.id}`"
        + (f" ({output.inline(agent.name)}, {agent.activity})" if agent != group.agents[0] else "")
        for agent in group.agents
    ]
    if current:
        facts.append(f"**Task:** {output.inline(current.summary, _SUMMARY)}")
    if current and lead.progress and lead.progress.at >= (current.started_at or now):
        facts += _progress(lead.progress, output)
    if current and current.queued_for:
        facts.append(f"**Waits for:** {output.inline(current.queued_for)}")
    elif private and lead.reason and lead.activity in wording.BUSY:
        facts.append(f"**Why:** {output.inline(lead.reason, _EXCERPT)}")
    if private and group.runner:
        facts.append(f"**Machine:** `{group.runner}`")
    if group.branch:
        facts.append(f"**Branch:** `{group.branch}`")
    if around.checks.total:
        facts.append(f"**CI:** {_checks(around.checks, output)}")
    if private and (spent := _spent(group, around.past)):
        facts.append(spent)
    lines = [*map(_ask, around.asks), *(f"- {fact}" for fact in facts)]
    state = NEEDS_YOU if around.asks else state
    sections = [moves.ABSENT[group.absence] if group.absence else state, "\n".join(lines)]
    if current and lead.progress and lead.progress.at >= (current.started_at or now):
        sections += _todos(lead.progress.todos, output)
    sections += subtasks.sections(group.subtasks, output)
    sections += jobs.sections(group.jobs, output, now, private=private)
    if queue := group.open_tasks[1:]:
        sections.append(_queue(queue, output))
    if group.last_task:
        sections.append(_last_result(group.last_task, lead.integration, output))
    return "\n\n".join(sections)


def _progress(progress: Progress, output: OutputFilter) -> list[str]:
    stage = f" ({output.inline(progress.stage, _STAGE)})" if progress.stage else ""
    told = {
        f"**Progress{stage}:**": progress.summary,
        "**Next:**": progress.next_step,
        "**Blocked:**": progress.blocker,
    }
    return [f"{label} {output.inline(text, _EXCERPT)}" for label, text in told.items() if text]


def _ask(ask: Ask) -> str:
    name = f"Decision {ask.number}"
    return f"- {f'[{name}]({ask.url})' if ask.url else name}: {ASKS[ask.kind]}"


def _todos(todos: tuple[str, ...], output: OutputFilter) -> list[str]:
    """Not as boxes, which would invite a tick. A long list loses its finished items first."""
    items = [(each[:3].lower() == _DONE, each) for each in todos]
    heading = f"**To do** · {sum(done for done, _ in items)} of {len(items)} done"
    while len(items) > _TODOS_SHOWN and items[0][0]:
        del items[0]
    lines = [
        f"- {'✅' if done else '⬜'} "
        + output.inline(text[3:] if done else text.removeprefix("[ ]"), _SUMMARY)
        for done, text in items[:_TODOS_SHOWN]
    ]
    if len(items) > _TODOS_SHOWN:
        lines.append(f"- and {len(items) - _TODOS_SHOWN} more")
    return ["\n".join([heading, *lines])] if todos else []


def _checks(checks: Checks, output: OutputFilter) -> str:
    if checks.failed:
        names = ", ".join(output.inline(name, _STAGE) for name in checks.failed[:_CHECKS_SHOWN])
        return f"❌ {len(checks.failed)} of {checks.total} failed: {names}"
    if checks.pending:
        return f"🟡 {checks.pending} of {checks.total} running"
    return f"✅ {checks.total} passed"


def _spent(group: Group, past: tuple[Usage, ...]) -> str:
    usages = [*past, *(agent.usage for agent in group.agents)]
    read = sum(each.input + each.cache_read + each.cache_write for each in usages)
    written = sum(each.output for each in usages)
    if not (read or written):
        return ""
    line = f"**Tokens:** {_round(read)} in, {_round(written)} out"
    if not (costs := [each.cost for each in usages if each.cost is not None]):
        return line
    is_partial = any(each.cost is None and each.tokens for each in usages)
    return f"{line} · {'at least ' if is_partial else ''}${sum(costs):.2f}"


def _round(count: int) -> str:
    if count >= 999_500:
        return f"{count / 1e6:.1f}M"
    return f"{count / 1000:.0f}k" if count >= 1000 else str(count)


def _queue(tasks: tuple[Task, ...], output: OutputFilter) -> str:
    lines = [
        f"- {output.inline(task.summary, _SUMMARY)}"
        + (f" (waits for {output.inline(task.queued_for)})" if task.queued_for else "")
        for task in tasks[:_QUEUE_SHOWN]
    ]
    if len(tasks) > _QUEUE_SHOWN:
        lines.append(f"- and {len(tasks) - _QUEUE_SHOWN} more")
    return "\n".join(["**Up next**", *lines])


def _last_result(task: Task, integration: str, output: OutputFilter) -> str:
    ending = wording.ENDINGS[task.state]
    if task.started_at is not None and task.ended_at is not None:
        ending += f" after {wording.took(task.ended_at - task.started_at)}"
    lines = ["**Last result**", f"- {ending}: {output.inline(task.summary, _SUMMARY)}"]
    if task.state is TaskState.FAILED:
        lines.append(f"- Cause: {wording.cause_of(task.cause or Cause.INTERNAL, integration)}")
    return "\n".join(lines)
