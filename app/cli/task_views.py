"""How tasks, and the settings that they get, are printed."""

import time
from collections.abc import Iterable

from crewline.app.cli import board
from crewline.app.cli.client import Json
from crewline.app.cli.layout import INDENT, ago, fit, paragraph, span, table, words
from crewline.runner.phrases import count


def task_list(answer: list[Json], width: int) -> Iterable[str]:
    if not answer:
        return ["No tasks."]
    now = time.time()
    rows = [
        (
            *(str(task["id"]), task["group"], board.state_cell(board.task_state(task))),
            *(board.task_age(task, now), _target(task), task["summary"], task["queued_for"] or ""),
        )
        for task in answer
    ]
    heads = ("TASK", "GROUP", "STATE", "TIME", "TARGET", "REQUEST", "WAITS FOR")
    return table(rows, width, heads, spare="TARGET")


def task_detail(task: Json, width: int) -> Iterable[str]:
    yield fit(f"Task {task['id']}: {task['summary']}", width)
    cause = f" ({words(task['cause'])})" if task["cause"] else ""
    began = task["started_at"]
    facts = {
        "state": board.task_state(task) + cause,
        "waits for": task["queued_for"],
        "agent": f"{task['agent']} in {task['group']}",
        "target": _target(task),
        "time limit": f"{task['timeout_minutes']:g} min",
        "submitted": f"{ago(task['created_at'])} by {task['requester']}",
        "ran for": began and span((task["ended_at"] or time.time()) - began),
        "priority": task["background"] and "background",
        "plugin": task["owner"],
        "subtask of": task.get("parent") and f"task {task['parent']}",
        "joined by": task["merged"] and count(task["merged"], "later request"),
    }
    yield from table([fact for fact in facts.items() if fact[1]], width, indent=INDENT)
    if task["result"]:
        yield ""
        yield from paragraph(task["result"], width, INDENT)


def explanation(answer: Json, width: int) -> Iterable[str]:
    role = f"the role {answer['role']}" if answer["role"] else "no role"
    yield fit(f"A task with {role} gets:", width)
    rows = [(each["setting"], each["value"] or "-", each["source"]) for each in answer["settings"]]
    yield from table(rows, width, ("SETTING", "VALUE", "FROM"), INDENT)


def _target(task: Json) -> str:
    model = f"/{task['model']}" if task["model"] else ""
    return f"{task['integration']}{model}" + (f":{task['effort']}" if task["effort"] else "")
