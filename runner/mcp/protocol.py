"""The tools on the official SDK: Streamable HTTP, with no sessions and plain JSON replies."""

import asyncio
import json
import logging
from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from importlib.metadata import version
from typing import Any

from mcp import MCPError, types
from mcp.server import Server, ServerRequestContext
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager

from crewline.runner import audit
from crewline.runner.errors import UserError
from crewline.runner.mcp.catalogue import forms_for, offered_form
from crewline.runner.mcp.forms import Form
from crewline.runner.mcp.gateway import Execute
from crewline.runner.mcp.guard import CALLER, MAX_BODY_BYTES, Principal
from crewline.runner.offers import Offers
from crewline.runner.values import Caller

log = logging.getLogger(__name__)

_VERSION = version("crewline")


class Protocol:
    def __init__(
        self, execute: Execute, on_tools_listed: Callable[[Caller], None], offers: Offers
    ) -> None:
        self._execute = execute
        self._offers = offers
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
        return types.ListToolsResult(tools=[_describe(form) for form, _ in tools.values()])

    async def _tools(
        self, caller: Principal, wanted: str | None = None
    ) -> dict[str, tuple[Form, Execute]]:
        """With who answers each. A call to one that every agent has need not wait for offers."""
        kind: type = type(caller)
        forms = forms_for(kind)
        tools: dict[str, tuple[Form, Execute]] = {
            name: (form, self._execute)
            for name, form in forms.items()
            if not (
                form.tool.shown_to
                or (isinstance(caller, Caller) and self._offers.may_withhold(name))
            )
        }
        if isinstance(caller, Caller) and wanted not in tools:
            asker = await self._offers.asker(caller)
            for name, form in forms.items():
                if self._offers.allow(asker, name, form.tool.shown_to or (lambda _: True)):
                    tools[name] = form, self._execute
            for tool in self._offers.to(asker):
                tools.setdefault(tool.name, (offered_form(tool), partial(tool.reply, asker)))
        return tools

    async def _call(
        self, context: ServerRequestContext[Any], params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        caller = _caller(context)
        tools = await self._tools(caller, params.name)
        if params.name not in tools:
            unknown = f"You have no tool `{params.name[:80]}`. Yours are: {', '.join(tools)}."
            raise MCPError(types.INVALID_PARAMS, unknown)
        form, execute = tools[params.name]
        try:
            command, call = form.read(params.arguments or {}, caller)
            is_audited = not (isinstance(caller, Caller) or form.tool.read_only)
            record = audit.commanded(params.name, command) if is_audited else nullcontext()
            with audit.through("mcp"), record:
                answer = form.tool.show(await execute(command), call)
        except UserError as error:
            return _failure(str(error))
        except Exception:
            log.exception("The tool %s failed.", params.name)
            return _failure("Crewline met an internal error. Its log has the details.")
        text = json.dumps(answer, ensure_ascii=False, separators=(",", ":"))
        return types.CallToolResult(
            content=[types.TextContent(text=text)], structured_content=answer
        )


def _caller(context: ServerRequestContext[Any]) -> Principal:
    assert context.request is not None
    caller: Principal = context.request.scope[CALLER]
    return caller


def _describe(form: Form) -> types.Tool:
    hints = types.ToolAnnotations(
        read_only_hint=form.tool.read_only, destructive_hint=False, open_world_hint=False
    )
    return types.Tool(
        name=form.tool.name, description=form.help, input_schema=form.schema, annotations=hints
    )


def _failure(message: str) -> types.CallToolResult:
    return types.CallToolResult(content=[types.TextContent(text=message)], is_error=True)
