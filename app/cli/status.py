"""`crewline status`."""

import json
import time
from collections.abc import Iterator, Sequence
from typing import Annotated, Any

import typer

from crewline.app.cli.client import ask, require_service
from crewline.app.home import Home
from crewline.app.lock import running
from crewline.app.terminal import one_line


def status(
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, for programs.")] = False,
) -> None:
    """Show the groups, their agents and their tasks."""
    home = Home.find()
    if as_json and not running(home):
        print(json.dumps({"running": False, "home": str(home.root)}, indent=2))
    service = require_service(home)
    groups = ask(home, "GET", "/api/groups")
    if as_json:
        report = {"running": True, "home": str(home.root), **service._asdict(), "groups": groups}
        print(json.dumps(report, indent=2))
        return
    print(f"Crewline is running at {service.url} (pid {service.pid}).")
    if not groups:
        print("No groups yet. An issue gets one with its first `/crew` comment.")
    for group in groups:
        print("", *describe(group, time.time()), sep="\n")


def describe(group: dict[str, Any], now: float) -> Iterator[str]:
    yield f"{group['id']}  {one_line(group['title'])}"
    rows = [
        (agent["id"], agent["activity"], _span(now - agent["since"]), agent["reason"] or "")
        for agent in group["agents"]
    ]
    for task in group["open_tasks"]:
        age = _span(now - (task["started_at"] or task["created_at"]))
        rows.append((f"task {task['id']}", task["state"], age, _about(task)))
    if task := group["last_task"]:
        age = _span(now - (task["ended_at"] or task["created_at"])) + " ago"
        rows.append((f"task {task['id']}", task["state"], age, _about(task)))
    yield from _columns(rows)


def _about(task: dict[str, Any]) -> str:
    cause = f"[{task['cause'].replace('_', ' ')}] " if task["cause"] else ""
    return f"{cause}{task['requester']}: {task['summary']}"


def _span(seconds: float) -> str:
    for unit, size in (("d", 86400), ("h", 3600), ("m", 60)):
        if seconds >= size:
            return f"{seconds // size:.0f}{unit}"
    return f"{max(seconds, 0):.0f}s"


def _columns(rows: Sequence[Sequence[str]]) -> Iterator[str]:
    cells = [[one_line(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        yield "  " + "  ".join(map(str.ljust, row, widths)).rstrip()
