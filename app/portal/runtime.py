"""How the service is doing: its queue, routing, traffic with GitHub, services and spending."""

import time
from typing import Any

from quart import Blueprint, request

from crewline.app.plugins.commands import ListPlugins
from crewline.app.portal import chart, pages
from crewline.app.portal.navigation import Link
from crewline.app.runtime.commands import GetBudget, ListInbox, ListOutbox
from crewline.app.topology.commands import GetDeclared
from crewline.app.uptime.commands import GetHealth
from crewline.runner.errors import UserError
from crewline.runner.jobs.commands import ListJobs, ListServices, ReadServiceLog
from crewline.runner.messages.commands import ListDeadLetters
from crewline.runner.spending.commands import ListSpending
from crewline.runner.tasks.commands import ExplainRole, ListTasks

routes = Blueprint("runtime", __name__, url_prefix="/runtime")

SECTIONS = [Link("Runtime", "runtime.queue", 40)]


@routes.get("")
async def queue() -> str:
    asked = ListTasks(open=True, subtasks=True, before=_before(), limit=200)
    tasks, jobs = await pages.run(asked), await pages.run(ListJobs())
    running = [job for job in jobs if job.ended_at is None]
    return await _page("queue", asked=asked, tasks=tasks, jobs=running)


@routes.get("/health")
async def health() -> str:
    return await _page("health", health=await pages.run(GetHealth()))


@routes.get("/routing")
async def routing() -> str:
    declared, target = await pages.run(GetDeclared()), request.args.get("target", "").strip()
    roles = (None, *(entry.role for entry in declared.roles), *declared.built_in_roles)
    try:
        found = [(role, await pages.run(ExplainRole(role, target or None))) for role in roles]
    except UserError as error:
        return await _page("routing", routes=[], target=target, problem=str(error))
    return await _page("routing", routes=found, target=target, problem=None)


@routes.get("/inbox")
async def inbox() -> str:
    asked = ListInbox("ignored" in request.args, _before(), 50)
    return await _page("inbox", asked=asked, entries=await pages.run(asked))


@routes.get("/outbox")
async def outbox() -> str:
    asked = ListOutbox("unsent" in request.args, _before(), 50)
    return await _page("outbox", asked=asked, entries=await pages.run(asked))


@routes.get("/budget")
async def budget() -> str:
    return await _page("budget", allowances=await pages.run(GetBudget()), now=time.time())


@routes.get("/dead-letters")
async def dead_letters() -> str:
    return await _page("dead_letters", letters=await pages.run(ListDeadLetters()))


@routes.get("/services")
async def services() -> str:
    found = await pages.run(ListServices())
    chosen = request.args.get("log") or (found[0].name if found else None)
    log = await pages.run(ReadServiceLog(chosen, 300)) if chosen else ""
    return await _page("services", services=found, chosen=chosen, log=log)


@routes.get("/plugins")
async def plugins() -> str:
    return await _page("plugins", plugins=await pages.run(ListPlugins()))


@routes.get("/spending")
async def spending() -> str:
    days = await pages.run(ListSpending(request.args.get("days", 14, int)))
    return await _page(
        "spending",
        days=days,
        palette=chart.palette(days),
        name_of=chart.name_of,
        tokens=chart.stacked(days, lambda spent: spent.tokens),
        cost=chart.stacked(days, lambda spent: spent.dollars),
    )


def _before() -> int | None:
    return request.args.get("before", None, int)


async def _page(name: str, **values: Any) -> str:
    return await pages.page(f"runtime/{name}.html", section="Runtime", **values)
