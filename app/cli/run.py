"""`crewline run`: progress goes to standard error, and the result alone to standard output."""

import json
import os
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

import typer

from crewline.app.cli import client, following, views
from crewline.app.cli.client import Json, execute
from crewline.app.cli.layout import columns, fit, show_progress, words
from crewline.app.home import Home
from crewline.app.lock import running
from crewline.app.runs.commands import RunRequest
from crewline.app.terminal import inert
from crewline.runner.commands import GetGroup, StopGroup
from crewline.runner.decisions.commands import ListDecisions
from crewline.runner.errors import UserError
from crewline.runner.history.commands import ShowChanges
from crewline.runner.tasks.commands import ListTasks

INTERRUPTED = 130
_FILE_NAME = re.compile(r"[^\s:]+\.(md|txt)|/dev/(stdin|fd/\d+)", re.IGNORECASE)
"""One that is mistyped, or is a pipe, must not become the request."""
_HOW_TO_SETTLE = {"question": "answer {0} <text>", "limit": "answer {0} <option>"}


def named_file(typed: list[str] | None) -> Path | None:
    """The file, if that is all that the request is."""
    if not typed or len(typed) > 1:
        return None
    # Unlike `Path.is_file`, it takes a request that is too long to be a name.
    is_file = os.path.isfile(typed[0])  # noqa: PTH113
    return Path(typed[0]) if is_file or _FILE_NAME.fullmatch(typed[0]) else None


def run(as_json: bool, **values: Any) -> None:
    home = Home.find()
    if values["folder"] is not None:
        values["folder"] = str(Path(values["folder"]).expanduser().absolute())
    elif values["repository"] is None:
        values["folder"] = _enclosing_repository()
    position, _ = next(client.events(home))
    task = execute(home, RunRequest, **values)
    group = task["group"]
    try:
        show_progress(f"Task {task['id']} for {task['agent']}, in {_place(values)}.")
        show_progress(f"To watch: crewline attach {task['agent']}")
        task = _follow(home, group, position)
    except KeyboardInterrupt:
        execute(home, StopGroup, group=group)
        show_progress("Cancelled.")
        _show_changes(home, group)
        raise typer.Exit(INTERRUPTED) from None
    if task["started_at"]:
        _show_changes(home, group)
    if as_json:
        print(json.dumps(task, indent=2))
    elif task["state"] == "done":
        print(inert(task["result"] or ""))
    if task["state"] != "done":
        ending = f"failed ({words(task['cause'])})" if task["cause"] else f"was {task['state']}"
        show_progress(f"Task {task['id']} {ending}. {task['result'] or ''}".strip())
        raise typer.Exit(1)


def _enclosing_repository() -> str | None:
    here = Path.cwd()
    return next((str(each) for each in (here, *here.parents) if (each / ".git").exists()), None)


def _place(values: Json) -> str:
    if values["folder"]:
        return f"a clone of what is committed in {values['folder']}"
    return f"a clone of {values['repository']}" if values["repository"] else "an empty folder"


def _follow(home: Home, group: str, position: int) -> Json:
    """Until the group's last task has ended. An answer to a question brings one more."""
    if task := _final_task(home, group):
        return task
    shown = ""
    for event in following.follow(home, position):
        if event is None:
            line = "" if running(home) else "Crewline has stopped. Waiting for it to start again."
        elif group in (event["group"], event.get("decision", {}).get("top")):
            line = _progress(event)
        else:
            continue
        if line and line != shown:
            show_progress(shown := line)
        may_be_over = event is None or event["kind"] in ("TaskEnded", "DecisionSettled")
        if may_be_over and (task := _final_task(home, group)):
            return task
    raise AssertionError("The events have no end.")


def _final_task(home: Home, group: str) -> Json | None:
    def newest() -> Json:
        task: Json = execute(home, ListTasks, group=group, limit=1)[0]
        return task

    with suppress(client.Unreachable):
        if not (task := newest())["ended_at"]:
            return None
        asked = execute(home, ListDecisions, group=group) if task["state"] == "done" else ()
        if any(each["kind"] != "network" for each in asked):
            return None
        # An answer may have come between the two looks.
        return task if newest() == task else None
    return None


def _progress(event: Json) -> str:
    match event:
        case {"kind": "TaskHeld", "detail": detail, "cause": cause}:
            return f"Held ({words(cause)}): {detail}"
        case {"kind": "TaskWaits"}:
            return "Waiting for a job or a subtask."
        case {"kind": "JobChanged", "job": job}:
            return fit(f"Job {job['id']} {words(job['state'])}: {job['command']}", 200)
        case {"kind": "DecisionOpened", "decision": asked}:
            how = _HOW_TO_SETTLE.get(asked["kind"], "allow {0}, or crewline deny {0}")
            hint = f"In another terminal: crewline {how.format(asked['number'])}"
            return "\n".join((*views.decision(asked, columns()), hint))
        case {"kind": "AgentChanged", "agent": {"activity": "working", "progress": dict(report)}}:
            return fit(f"Working: {report['summary']}", 200)
        case {"kind": "AgentChanged", "agent": {"activity": activity, "reason": reason}} if (
            activity in ("starting", "working", "waiting", "stuck")
        ):
            return fit(activity.capitalize() + (f": {reason}" if reason else "."), 200)
    return ""


def _show_changes(home: Home, group: str) -> None:
    with suppress(UserError):  # A clone that holds nothing new may have been freed already.
        if not execute(home, GetGroup, group=group)["has_clone"]:
            show_progress(f"Any files that it made are kept. To see them: crewline shell {group}")
        elif files := execute(home, ShowChanges, group=group)["files"]:
            show_progress(f"{files}\nThe work is kept. To see it: crewline group diff {group}")
