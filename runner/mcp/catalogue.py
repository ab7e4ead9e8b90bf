"""The tools' forms, each made when it is first needed. Checking one does not load the SDK."""

from functools import cache, lru_cache

from crewline.runner.errors import UserError
from crewline.runner.mcp.forms import Form
from crewline.runner.mcp.guard import Operator
from crewline.runner.mcp.tools import TOOLS, Tool
from crewline.runner.offers import OfferedTool
from crewline.runner.values import Caller


# Not at import, which may be in a thread: a form parses source for its docstrings, and Python
# 3.11's parser can fail when two threads use it.
@cache
def forms_for(kind: type[Caller | Operator]) -> dict[str, Form]:
    """Both listing and calling look here, so nobody can call a tool that they are not shown."""
    return {tool.name: Form(tool, kind) for tool in TOOLS if kind in tool.callers}


def offered_form(offered: OfferedTool) -> Form:
    request: type = offered.request
    return _form(offered.name, request, offered.read_only)


def check_offer(offered: OfferedTool) -> None:
    """Raises if it could not be listed."""
    if any(tool.name == offered.name and Caller in tool.callers for tool in TOOLS):
        raise UserError(f"There is a tool `{offered.name}` already.")
    offered_form(offered)


@lru_cache(maxsize=64)
def _form(name: str, request: type, read_only: bool) -> Form:
    return Form(Tool(name, request, lambda reply, _: reply, read_only=read_only), Caller)
