"""Groups, agents and tasks as `crewline status` shows them."""

from collections.abc import Iterator, Sequence

from crewline.app.cli import subtasks, supervised
from crewline.app.cli.client import Json
from crewline.app.cli.layout import (
    INDENT,
    Cell,
    ago,
    amount,
    cells,
    fit,
    paint,
    paragraph,
    span,
    table,
    words,
)
from crewline.runner.phrases import count

_COLOURS = {
    "starting": "cyan",
    "working": "green",
    "running": "green",
    "waiting": "yellow",
    "held": "yellow",
    "stuck": "red",
    "crashed": "red",
    "failed": "red",
    "hibernating": "grey",
    "stopped": "grey",
    "cancelled": "grey",
}
_BRIEF = 3
"""Lines for one text, where all groups are shown."""
_DEEPER = INDENT * 3


def overview(groups: Sequence[Json], width: int, now: float) -> Iterator[str]:
    yield from _attention(groups, width, _BRIEF)
    for place, group in enumerate(groups):
        if place:
            yield ""
        yield from _group(group, width, now, _BRIEF)


def whole_group(group: Json, width: int, now: float) -> Iterator[str]:
    yield from _attention([group], width, None)
    yield from _group(group, width, now, None)


def whole_agent(detail: Json, width: int, now: float) -> Iterator[str]:
    agent, usage = detail["agent"], detail["agent"]["usage"]
    progress = agent["progress"] or {}
    process = "running" if agent["running"] else "not running"
    if agent["exit_status"] is not None:
        process += f", last exit status {agent['exit_status']}"
    facts = {
        "Attention": agent["attention"],
        "Activity": f"{agent['activity']} for {span(now - agent['since'])}",
        "Reason": agent["reason"] != agent["attention"] and agent["reason"],
        "Progress": progress and f"{_progress(progress)} ({ago(progress['at'])})",
        "Next step": progress.get("next_step"),
        "Blocker": progress.get("blocker"),
        "Messages": (waiting := detail["waiting_messages"]) and f"{waiting} waiting",
        "Group": agent["group"],
        "Role": role_cell(agent["role"]).text,
        "CLI": agent["integration"],
        "Process": f"{process} ({count(agent['generation'], 'run')})",
        "Session": agent["session"],
        "Tokens": ", ".join(f"{n:,} {words(kind)}" for kind, n in _tokens(usage).items() if n),
        "Cost": usage["cost"] and f"${usage['cost']:,.2f}",
    }
    yield paint(fit(label(agent), width), bold=True)
    for name, text in facts.items():
        if text:
            head = f"{INDENT}{name:11}"
            first, *rest = paragraph(text, width, " " * len(head))
            yield paint(head, "yellow" if name == "Attention" else "grey") + first[len(head) :]
            yield from rest
    if detail["transitions"]:
        yield ""
        rows = [
            (ago(each["at"]), state_cell(each["activity"]), each["reason"] or "")
            for each in detail["transitions"]
        ]
        yield from table(rows, width, ("WHEN", "BECAME", "WHY"), INDENT)


def tasks(shown: Sequence[Json], width: int, now: float, most: int | None) -> Iterator[str]:
    rows = [
        (f"task {task['id']}", state_cell(task_state(task)), task_age(task, now), _about(task))
        for task in shown
    ]
    for task, line in zip(shown, table(rows, width, indent=INDENT), strict=True):
        yield line
        if task["queued_for"]:
            yield from paragraph(f"Waits for {task['queued_for']}.", width, _DEEPER)
        if task["result"] and (task["cause"] or most is None):
            yield from paragraph(task["result"], width, _DEEPER, most)


def label(agent: Json) -> str:
    return str(agent["name"]) + ("" if agent["name"] == agent["id"] else f" ({agent['id']})")


def machine(group: Json) -> str:
    return str(group["runner"]) + (f" ({group['absence']})" if group["absence"] else "")


def role_cell(role: Json | None) -> Cell:
    if not role:
        return Cell("")
    return Cell(f"{role['icon'] or ''} {role['short_name']}".strip(), role["colour"])


def state_cell(state: str) -> Cell:
    return Cell(state, _COLOURS.get(state))


def _attention(groups: Sequence[Json], width: int, most: int | None) -> Iterator[str]:
    notes = []
    for group in groups:
        if group["paused"]:
            notes.append(
                f"{group['id']} is paused, as its agents kept answering each other."
                f"\nTo let them go on: crewline resume {group['id']}"
            )
        notes += [_plea(agent) for agent in group["agents"] if agent["attention"]]
    if notes:
        yield paint("Needs attention", "yellow", bold=True)
        for note in notes:
            first, *rest = paragraph(note, width, INDENT * 2, most)
            yield f"{INDENT}{paint('!', 'yellow')} {first.lstrip()}"
            yield from rest
        yield ""


def _plea(agent: Json) -> str:
    asks = agent["activity"] == "waiting" and agent["running"]
    how = f"\nTo answer: crewline attach {agent['id']}" if asks else ""
    return f"{agent['name']}: {agent['attention']}{how}"


def _group(group: Json, width: int, now: float, most: int | None) -> Iterator[str]:
    paused = "  paused" if group["paused"] else ""
    title = "" if group["title"] == group["id"] else group["title"]
    where = f"  on {machine(group)}" if group["runner"] else ""
    title = fit(title, max(width - cells(group["id"] + where + paused) - 2, 2))
    notes = paint(where, "red" if group["absence"] else "grey") + paint(paused, "yellow")
    yield paint(group["id"], bold=True) + f"  {title}".rstrip() + notes
    if agents := group["agents"]:
        heads = ("AGENT", "ROLE", "CLI", "ACTIVITY", "FOR", "SPENT")
        rows = [_row(agent, now) for agent in agents]
        # Rather than cut a name, which a person needs whole in order to type it.
        head, *lines = table(rows, width, heads, INDENT, spare="CLI")
        yield head
        for agent, line in zip(agents, lines, strict=True):
            yield line
            for note in _notes(agent):
                yield from paragraph(note, width, _DEEPER, most)
    else:
        yield from paragraph(
            f"No agents. To add one: crewline agent add {group['id']}", width, INDENT
        )
    last = [group["last_task"]] if group["last_task"] else []
    yield from tasks(group["open_tasks"] + last, width, now, most)
    if group["subtasks"]:
        yield from subtasks.listed(group["subtasks"], width, now, INDENT)
    if group["jobs"]:
        yield from supervised.jobs(group["jobs"], width, now, INDENT)


def _row(agent: Json, now: float) -> Sequence[str | Cell]:
    cost, tokens = agent["usage"]["cost"], sum(_tokens(agent["usage"]).values())
    return (
        agent["name"],
        role_cell(agent["role"]),
        agent["integration"],
        state_cell(agent["activity"]),
        span(now - agent["since"]),
        f"${cost:,.2f}" if cost else amount(tokens) if tokens else "",
    )


def _tokens(usage: Json) -> dict[str, int]:
    return {kind: number for kind, number in usage.items() if kind != "cost"}


def _notes(agent: Json) -> Iterator[str]:
    # What needs attention has been said above.
    if agent["reason"] and agent["reason"] not in (agent["attention"] or ""):
        yield agent["reason"]
    if progress := agent["progress"]:
        yield _progress(progress)


def _progress(progress: Json) -> str:
    stage = progress["outcome"] or progress["stage"]
    return f"{f'[{stage}] ' if stage else ''}{progress['summary']}"


def task_state(task: Json) -> str:
    if task["waiting"]:
        return "waiting"
    return "held" if task["cause"] and not task["ended_at"] else str(task["state"])


def task_age(task: Json, now: float) -> str:
    if task["ended_at"]:
        return f"{span(now - task['ended_at'])} ago"
    return span(now - (task["started_at"] or task["created_at"]))


def _about(task: Json) -> str:
    cause = f"[{words(task['cause'])}] " if task["cause"] else ""
    return f"{cause}{task['requester']}: {task['summary']}"
