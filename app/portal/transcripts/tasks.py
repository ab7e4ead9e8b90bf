"""Lists of tasks, and one task with the tree of subtasks that it belongs to."""

import base64
from contextlib import suppress
from typing import Any, NamedTuple

from quart import Blueprint, Response, redirect, request, url_for
from quart.typing import ResponseReturnValue

from crewline.app.portal import pages
from crewline.app.portal.transcripts.answers import attachment, number
from crewline.runner.errors import UserError
from crewline.runner.subtasks.commands import GetSubtask, ListSubtasks, ReadEvidence
from crewline.runner.subtasks.values import Evidence
from crewline.runner.tasks.commands import GetTask, ListTasks
from crewline.runner.transcripts.commands import LocateTask, ReadTranscript
from crewline.runner.transcripts.values import Entry
from crewline.runner.values import Task

routes = Blueprint("tasks", __name__)

_LISTED = 50


class _Branch(NamedTuple):
    task: Task
    evidence: tuple[Evidence, ...]
    children: list["_Branch"]


@routes.get("/tasks")
async def listed() -> str:
    return await pages.page("transcripts/tasks.html", **await _page(None))


@routes.get("/groups/<group>/tasks")
async def of_group(group: str) -> str:
    return await pages.group_page("transcripts/tasks.html", group, **await _page(group))


@routes.get("/tasks/<int:task>")
async def show(task: int) -> str:
    lineage = [found := await pages.run(GetTask(task))]
    while parent := lineage[0].parent:
        lineage.insert(0, await pages.run(GetTask(parent)))
    return await pages.page(
        "transcripts/task.html",
        section="Tasks",
        task=found,
        above=lineage[:-1],
        subtask=await pages.run(GetSubtask(task)) if found.parent else None,
        tree=await _branch(lineage[0], ()),
        asked=await _request(found) if found.started_at else None,
    )


@routes.get("/tasks/<int:task>/<any(transcript, origin):which>")
async def place(task: int, which: str) -> ResponseReturnValue:
    """Where the task begins, or where in its parent's transcript it was made."""
    found, places = await pages.run(GetTask(task)), await pages.run(LocateTask(task))
    if which == "origin" and found.parent:
        found, at = await pages.run(GetTask(found.parent)), places.given
    else:
        at = places.begins
    where: dict[str, Any] = {"agent": at.agent if at else found.agent}
    if at:
        where |= {"session": at.session, "at": at.position}
    return redirect(url_for("transcripts.talk.show", **where, task=found.id))


@routes.get("/tasks/<int:task>/files/<name>")
async def evidence(task: int, name: str) -> Response:
    file = await pages.run(ReadEvidence(task, name))
    content = file.content.encode() if file.encoding == "utf-8" else base64.b64decode(file.content)
    return attachment(content, file.name)


async def _page(group: str | None) -> dict[str, Any]:
    filters = {name: True for name in ("open", "subtasks") if name in request.args}
    asked = ListTasks(
        group,
        open="open" in filters,
        subtasks="subtasks" in filters,
        before=number("before"),
        limit=_LISTED + 1,
    )
    tasks = (await pages.run(asked))[::-1]

    def url(**changes: Any) -> str:
        given = {name: int(value) for name, value in (filters | changes).items() if value}
        return url_for(request.endpoint or "", group=group, **dict[str, Any](given))

    older = url(before=tasks[_LISTED - 1].id) if len(tasks) > _LISTED else None
    return {"tasks": tasks[:_LISTED], "asked": asked, "url": url, "older": older}


async def _branch(task: Task, evidence: tuple[Evidence, ...]) -> _Branch:
    children = await pages.run(ListSubtasks(parent=task.id))
    return _Branch(task, evidence, [await _branch(each.task, each.evidence) for each in children])


async def _request(task: Task) -> Entry | None:
    """As its agent got it."""
    with suppress(UserError):
        if at := (await pages.run(LocateTask(task.id))).begins:
            page = await pages.run(ReadTranscript(at.agent, at.session, after=at.position, limit=1))
            return next((each for each in page.entries if each.kind == "user"), None)
    return None
