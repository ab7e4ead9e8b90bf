"""The least of an MCP client: one request over streamable HTTP."""

import contextlib
import json
import os
import urllib.request

PROTOCOL = "2025-11-25"


def list_tools(server):
    with contextlib.suppress(OSError):
        _connect(server).send("tools/list")


def call_tool(server, tool, arguments):
    """The text of the tool's result, or of the error."""
    try:
        reply = _connect(server).send("tools/call", name=tool, arguments=arguments)
    except OSError as error:
        return f"Error: {error}"
    if "error" in reply:
        return f"Error: {reply['error']['message']}"
    return "\n".join(part["text"] for part in reply["result"]["content"] if part["type"] == "text")


def _connect(server):
    connection = _Connection(server)
    client = {"name": "stand-in", "version": "1"}
    connection.send("initialize", protocolVersion=PROTOCOL, capabilities={}, clientInfo=client)
    connection.send("notifications/initialized")
    return connection


class _Connection:
    def __init__(self, server):
        self._url = os.path.expandvars(server["url"])
        self._headers = {
            "Content-Type": "application/json",
            "Accept": "application/json, text/event-stream",
            "MCP-Protocol-Version": PROTOCOL,
            **{name: os.path.expandvars(text) for name, text in server.get("headers", {}).items()},
        }

    def send(self, method, **params):
        message = {"jsonrpc": "2.0", "method": method, "params": params}
        if not method.startswith("notifications/"):
            message["id"] = method
        request = urllib.request.Request(self._url, json.dumps(message).encode(), self._headers)
        with urllib.request.urlopen(request) as response:
            if session := response.headers["Mcp-Session-Id"]:
                self._headers["Mcp-Session-Id"] = session
            if "id" not in message:
                return None
            if response.headers.get_content_type() != "text/event-stream":
                return json.load(response)
            events = (line[5:].strip() for line in response if line.startswith(b"data:"))
            replies = map(json.loads, filter(None, events))
            return next(reply for reply in replies if reply.get("id") == method)
