"""A group at a glance. Short lines and no table, so that it reads well on a phone."""

from crewline.bot.publish import jobs, wording
from crewline.bot.publish.filter import OutputFilter
from crewline.runner.values import Activity, Cause, Group, Progress, Task, TaskState

_QUEUE_SHOWN = 5
_STAGE = 30
_SUMMARY = 80
_EXCERPT = 140


def render(group: Group, output: OutputFilter, now: float, *, private: bool) -> str:
    if not group.agents:
        return wording.NO_AGENT
    lead = group.agents[0]
    current = group.open_tasks[0] if group.open_tasks else None
    doer = (agent for agent in group.agents if current and agent.id == current.agent)
    lead = next(doer, lead)
    if current is None:
        state = wording.AT_REST.get(lead.activity, wording.IDLE)
    elif current.waiting:
        state = jobs.WAITING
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
    if private and lead.reason and lead.activity in wording.BUSY:
        facts.append(f"**Why:** {output.inline(lead.reason, _EXCERPT)}")
    sections = [state, "\n".join(f"- {fact}" for fact in facts)]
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


def _queue(tasks: tuple[Task, ...], output: OutputFilter) -> str:
    lines = [f"- {output.inline(task.summary, _SUMMARY)}" for task in tasks[:_QUEUE_SHOWN]]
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
