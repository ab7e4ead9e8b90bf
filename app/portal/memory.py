"""Memory: its accounts, and what each task was given from them."""

from quart import Blueprint, request

from crewline.app.portal import pages
from crewline.app.portal.navigation import Link
from crewline.app.topology.commands import GetDeclared
from crewline.runner.errors import UserError
from crewline.runner.memory.commands import GetTaskMemory, ListAudiences, ReadMemory, SearchMemory
from crewline.runner.memory.learning_commands import OWNER, GetRebuilding
from crewline.runner.tasks.commands import GetTask, ListTasks

routes = Blueprint("memory", __name__)

SECTIONS = [Link("Memory", "memory.accounts", 30)]
TASK_LINKS = [Link("Memory", "memory.given", 50)]

_MOST = 100


@routes.get("/memory")
async def accounts() -> str:
    audience, topic = (request.args.get(name) or None for name in ("audience", "topic"))
    asked = SearchMemory(request.args.get("query", ""), audience, topic, _MOST)
    try:
        hits, problem = await pages.run(asked), None
    except UserError as error:
        hits, problem = (), str(error)
    return await pages.page(
        "memory/accounts.html",
        asked=asked,
        hits=hits,
        problem=problem,
        audiences=await pages.run(ListAudiences()),
        groups=(await pages.run(GetDeclared())).groups,
        learning=await pages.run(GetRebuilding()),
    )


@routes.get("/memory/accounts/<account>")
async def account(account: str) -> str:
    found = await pages.run(ReadMemory(account))
    return await pages.page("memory/account.html", section="Memory", account=found)


@routes.get("/memory/tasks")
async def tasks() -> str:
    found = await pages.run(ListTasks(before=request.args.get("before", None, int), limit=50))
    return await pages.page(
        "memory/tasks.html",
        section="Memory",
        tasks=[task for task in reversed(found) if task.owner != OWNER],
        before=found[0].id if len(found) == 50 else None,
    )


@routes.get("/memory/tasks/<int:task>")
async def given(task: int) -> str:
    found, memory = await pages.run(GetTask(task)), await pages.run(GetTaskMemory(task))
    return await pages.page("memory/given.html", section="Memory", task=found, memory=memory)
