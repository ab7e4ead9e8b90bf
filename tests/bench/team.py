"""The real service with no GitHub App, one group of sandboxed echo programs, and its surfaces."""

import json
import time
from contextlib import asynccontextmanager, closing
from http.client import HTTPConnection

from .arrivals import Arrivals
from .rig import PATIENCE, rig

GROUP = "team"
_LINE = 'ERROR widgets.stock: row "7" has no count, so $total is skipped\n'
TEXTS = {
    "small": "add a --json flag",
    "64 KB": _LINE * 1000,
    "1 MiB": _LINE * (2**20 // len(_LINE)),
}


@asynccontextmanager
async def team(folder, size):
    """The service is running, and the agents are yet to be started."""
    with closing(Arrivals(folder / "echo")) as arrivals, rig(folder, transport="poll") as service:
        agents = [f"agent-{number}" for number in range(size)]
        echo = {"kind": "plain", "command": arrivals.command, "read": [str(arrivals.folder)]}
        del service.config["github"]
        service.config |= {
            "defaults": {"integration": "echo"},
            "integrations": {"echo": echo},
            "limits": {"live_agents": size},
            "groups": {GROUP: {"agents": [{"id": agent} for agent in agents]}},
        }
        await service.start()
        yield Team(service, agents, arrivals)
        assert "Traceback" not in service.log, service.log_tail(40)


class Team:
    """Each of `SURFACES` sends to one agent or to all, and returns the time at which it began."""

    def __init__(self, service, agents, arrivals):
        self.service, self.agents, self.arrivals = service, agents, arrivals
        self._token = service.home.token()
        self._mcp_token = json.loads(service.run("mcp-token", "--json"))["token"]

    def start(self):
        """The seconds until every program runs and the service has answered."""
        began, outcomes = self.post(f"/api/groups/{GROUP}/start")
        answered = time.time()
        assert {each["outcome"] for each in outcomes} <= {"started", "waiting"}, outcomes
        return max(answered, self.arrivals.all_running(self.agents)) - began

    def by_rest(self, text, to=None):
        return self.post(f"/api/groups/{GROUP}/messages", {"text": text, "to": to and [to]})[0]

    def by_mcp(self, text, to=None):
        tool, whom = ("send_dm", {"to": to}) if to else ("broadcast_group", {})
        call = {"name": tool, "arguments": {"group": GROUP, "text": text, **whom}}
        request = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}
        began, reply = self.post("/mcp", request, self._mcp_token)
        assert not reply["result"].get("isError"), reply
        return began

    def by_cli(self, text, to=None):
        began = time.time()
        self.service.run("send", to or GROUP, stdin=text)
        return began

    def post(self, path, body=None, token=None):
        """The time just before connecting, and the answer."""
        content = json.dumps(body).encode() if body else None
        headers = {
            "Authorization": f"Bearer {token or self._token}",
            "Content-Type": "application/json",
            "Accept": "application/json, text/event-stream",
        }
        with closing(HTTPConnection("127.0.0.1", self.service.port, timeout=PATIENCE)) as link:
            began = time.time()
            link.request("POST", path, content, headers)
            response = link.getresponse()
            answer = json.load(response)
        assert response.status == 200, answer
        return began, answer


SURFACES = {"REST": Team.by_rest, "MCP": Team.by_mcp, "CLI": Team.by_cli}
