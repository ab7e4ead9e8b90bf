"""The tools on the official SDK: Streamable HTTP, with no sessions and plain JSON replies."""

import asyncio
import json
import logging
from collections.abc import Callable, Mapping
from contextlib import nullcontext
from importlib.metadata import version
from typing import Any

from mcp import MCPError, types
from mcp.server import Server, ServerRequestContext
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager

from crewline.runner import audit
from crewline.runner.errors import UserError
from crewline.runner.mcp.catalogue import forms_for
from crewline.runner.mcp.forms import Form
from crewline.runner.mcp.gateway import Execute, Gateway
from crewline.runner.mcp.guard import CALLER, MAX_BODY_BYTES, Principal
from crewline.runner.mcp.toolbox import Description
from crewline.runner.offers import Answer
from crewline.runner.values import Caller

log = logging.getLogger(__name__)

_VERSION = version("crewline")


class Protocol:
    def __init__(self, gateway: Gateway, on_tools_listed: Callable[[Caller], None]) -> None:
        self._gateway = gateway
        self._on_tools_listed = on_tools_listed
        server: Server[Any] = Server(
            "crewline",
            version=_VERSION,
            on_list_tools=self._list,
            on_call_tool=self._call,
            # No tool maps an argument to a header. Without this, each call lists them all to see.
            get_tool_input_schema=lambda _name: None,
        )
        server.middleware.clear()  # Tracing, which nothing collects.
        self._manager = StreamableHTTPSessionManager(
            server, json_response=True, stateless=True, max_request_body_size=MAX_BODY_BYTES
        )
        self.answer = self._manager.handle_request
        self._closing = asyncio.Event()

    async def open(self) -> None:
        opened = asyncio.Event()

        # The manager must be left by the task that entered it.
        async def hold() -> None:
            async with self._manager.run():
                opened.set()
                await self._closing.wait()

        self._holding = asyncio.create_task(hold())
        await opened.wait()

    async def close(self) -> None:
        self._closing.set()
        await self._holding

    async def _list(
        self, context: ServerRequestContext[Any], _params: types.PaginatedRequestParams | None
    ) -> types.ListToolsResult:
        caller = _caller(context)
        tools = await self._tools(caller)
        if isinstance(caller, Caller):
            self._on_tools_listed(caller)
        return types.ListToolsResult(tools=[_as_tool(each) for each in tools.values()])

    async def _tools(self, caller: Principal) -> dict[str, Description]:
        kind: type = type(caller)
        forms = forms_for(kind)
        if not isinstance(caller, Caller):
            return {name: form.description for name, form in forms.items()}
        asker = await self._gateway.offers.asker(caller)
        listing = await self._gateway.toolbox.listing(asker)
        own = {
            name: form.description
            for name, form in forms.items()
            if name not in listing.withheld
            and (not form.tool.shown_to or form.tool.shown_to(asker))
        }
        return own | {each.name: each for each in listing.tools if each.name not in forms}

    async def _answer(
        self, caller: Principal, name: str, arguments: Mapping[str, Any]
    ) -> Answer | None:
        """None if the caller has no such tool."""
        kind: type = type(caller)
        gateway, form = self._gateway, forms_for(kind).get(name)
        if not isinstance(caller, Caller):
            execute = gateway.execute_for_operator
            return await _carry_out(form, arguments, caller, execute) if form else None
        # A call to a tool that every agent has need not wait for offers.
        if form and not (form.tool.shown_to or gateway.toolbox.may_withhold(name)):
            return await _carry_out(form, arguments, caller, gateway.execute)
        await gateway.catch_up(caller)
        if form is None:
            return await gateway.toolbox.call(await gateway.offers.asker(caller), name, arguments)
        if name not in await self._tools(caller):
            return None
        return await _carry_out(form, arguments, caller, gateway.execute)

    async def _call(
        self, context: ServerRequestContext[Any], params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        caller = _caller(context)
        try:
            with audit.through("mcp"):
                answer = await self._answer(caller, params.name, params.arguments or {})
        except UserError as error:
            return _failure(str(error))
        except Exception:
            log.exception("The tool %s failed.", params.name)
            return _failure("Crewline met an internal error. Its log has the details.")
        if answer is None:
            yours = ", ".join(await self._tools(caller))
            unknown = f"You have no tool `{params.name[:80]}`. Yours are: {yours}."
            raise MCPError(types.INVALID_PARAMS, unknown)
        text = json.dumps(answer, ensure_ascii=False, separators=(",", ":"))
        return types.CallToolResult(
            content=[types.TextContent(text=text)], structured_content=answer
        )


def _caller(context: ServerRequestContext[Any]) -> Principal:
    assert context.request is not None
    caller: Principal = context.request.scope[CALLER]
    return caller


async def _carry_out(
    form: Form, arguments: Mapping[str, Any], caller: Principal, execute: Execute
) -> Answer:
    command, call = form.read(arguments, caller)
    is_audited = not (isinstance(caller, Caller) or form.tool.read_only)
    with audit.commanded(form.tool.name, command) if is_audited else nullcontext():
        return form.tool.show(await execute(command), call)


def _as_tool(tool: Description) -> types.Tool:
    # To deny these is to promise that a tool only adds, and only here. But a tool may cancel work,
    # run a command, or set an agent to do either.
    acts = not tool.read_only
    hints = types.ToolAnnotations(
        read_only_hint=tool.read_only, destructive_hint=acts, open_world_hint=acts
    )
    return types.Tool(
        name=tool.name, description=tool.help, input_schema=tool.schema, annotations=hints
    )


def _failure(message: str) -> types.CallToolResult:
    return types.CallToolResult(content=[types.TextContent(text=message)], is_error=True)
