"""A client of each of the service's surfaces."""

import json
import time
from http.client import HTTPConnection

from .rig import PATIENCE

GROUP = "team"
_CURRENT, _OLDER = "2026-07-28", "2025-11-25"
_META = {
    "io.modelcontextprotocol/protocolVersion": _CURRENT,
    "io.modelcontextprotocol/clientCapabilities": {},
}


class Sender:
    """Keeps one connection. Each `by_…` sends to one agent or all, and returns when it began."""

    def __init__(self, service, mcp_token):
        self._service, self._token, self._mcp_token = service, service.home.token(), mcp_token
        self._link = HTTPConnection("127.0.0.1", service.port, timeout=PATIENCE)

    def close(self):
        self._link.close()

    def by_rest(self, text, to=None):
        return self.post(f"/api/groups/{GROUP}/messages", {"text": text, "to": to and [to]})[0]

    def by_mcp(self, text, to=None, version=_CURRENT):
        tool, whom = ("send_dm", {"to": to}) if to else ("broadcast_group", {})
        call = {"name": tool, "arguments": {"group": GROUP, "text": text, **whom}}
        headers = {
            "Authorization": f"Bearer {self._mcp_token}",
            "Accept": "application/json, text/event-stream",
            "MCP-Protocol-Version": version,
        }
        if version == _CURRENT:
            call["_meta"] = _META
            headers |= {"Mcp-Method": "tools/call", "Mcp-Name": tool}
        request = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}
        began, reply = self.post("/mcp", request, headers)
        assert not reply["result"].get("isError"), reply
        return began

    def by_older_mcp(self, text, to=None):
        return self.by_mcp(text, to, _OLDER)

    def by_cli(self, text, to=None):
        began = time.time()
        self._service.run("send", to or GROUP, stdin=text)
        return began

    def post(self, path, body=None, headers=None):
        """The time just before the request went out, and the answer."""
        content = json.dumps(body).encode() if body else None
        headers = headers or {"Authorization": f"Bearer {self._token}"}
        began = time.time()
        self._link.request("POST", path, content, headers | {"Content-Type": "application/json"})
        response = self._link.getresponse()
        answer = json.load(response)
        assert response.status == 200, answer
        return began, answer


OVER_HTTP = {"REST": Sender.by_rest, "MCP": Sender.by_mcp, "older MCP": Sender.by_older_mcp}
SURFACES = OVER_HTTP | {"CLI": Sender.by_cli}
