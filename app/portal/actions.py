"""Forms that run commands.

A field has the name of the command's. One that holds several values is repeated, or has one on each
line. An empty field counts as left out, except in an edit (`PATCH`), where it unsets the value.
"""

from functools import cache
from typing import Any, get_args, get_origin

from quart import Blueprint, request
from werkzeug.exceptions import NotFound

from crewline.app.operations import OPERATIONS, Operation
from crewline.app.portal import pages
from crewline.app.web.api import carry_out
from crewline.app.web.forms import Form
from crewline.runner.commands import GetGroup, StartGroup

routes = Blueprint("actions", __name__)

_BY_NAME = {operation.command.__name__: operation for operation in OPERATIONS}


@routes.post("/do/<command>")
async def perform(command: str) -> str:
    if (operation := _BY_NAME.get(command)) is None:
        raise NotFound("There is no such command.")
    given = dict((await request.form).lists())
    values = _form(operation).read_text(_values(operation, given))
    asked = operation.command(**values, **operation.fixed)
    answer = await carry_out(pages.portal().service, operation, asked, "portal")
    if not isinstance(asked, StartGroup):
        return ""
    group = await pages.run(GetGroup(asked.group))
    names = {agent.id: agent.name for agent in group.agents}
    return pages.fragment("answers/StartGroup.html", results=answer, names=names)


@cache
def _form(operation: Operation) -> Form:
    return Form(operation.command.__name__, "form", operation.parameters)


def _values(operation: Operation, given: dict[str, list[str]]) -> dict[str, Any]:
    several = {each.name for each in operation.parameters if _holds_several(each.type)}
    values = {
        name: _lines(texts) if name in several else texts[-1] for name, texts in given.items()
    }
    return {name: value for name, value in values.items() if value or operation.method == "PATCH"}


def _holds_several(kind: Any) -> bool:
    return any(get_origin(each) is tuple for each in (kind, *get_args(kind)))


def _lines(texts: list[str]) -> list[str]:
    return [line.strip() for text in texts for line in text.splitlines() if line.strip()]
