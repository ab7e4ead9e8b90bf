"""A group's timeline. `static/messages.js` asks for its pages, and joins them."""

from typing import Any

from quart import Blueprint, request

from crewline.app.portal import pages
from crewline.app.portal.navigation import Link
from crewline.runner.commands import GetGroup
from crewline.runner.messages.commands import ListMessages, ListUnread
from crewline.runner.values import Group

routes = Blueprint("messages", __name__)

TABS = [Link("Messages", "messages.show", 15)]


@routes.get("/groups/<group>/messages")
async def show(group: str) -> str:
    found = await pages.run(GetGroup(group))
    unread = await pages.shared(ListUnread())
    first_unread = next((each.first for each in unread if each.group == group), None)
    newest = await _page(found, None)
    return await pages.group_page("messages.html", found, first_unread=first_unread, **newest)


@routes.get("/groups/<group>/messages/page")
async def page(group: str) -> str:
    found = await pages.run(GetGroup(group))
    shown = await _page(found, request.args.get("before", type=int))
    return pages.fragment("timeline.html", group=found, **shown)


async def _page(group: Group, before: int | None) -> dict[str, Any]:
    return {
        "messages": await pages.run(ListMessages(group.id, before)),
        "agents": {agent.id: agent for agent in group.agents},
    }
