"""The real service with no GitHub App, and one group of sandboxed echo programs."""

import asyncio
import json
import time
from contextlib import asynccontextmanager, closing

from .arrivals import Arrivals
from .rig import rig
from .senders import GROUP, Sender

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
    def __init__(self, service, agents, arrivals):
        self.service, self.agents, self.arrivals = service, agents, arrivals
        self._mcp_token = json.loads(service.run("mcp-token", "--json"))["token"]

    def sender(self):
        return closing(Sender(self.service, self._mcp_token))

    def start(self):
        """The seconds until every program runs and the service has answered."""
        with self.sender() as sender:
            began, outcomes = sender.post(f"/api/groups/{GROUP}/start")
        answered = time.time()
        assert {each["outcome"] for each in outcomes} <= {"started", "waiting"}, outcomes
        return max(answered, self.arrivals.all_running(self.agents)) - began

    async def send_times(self, send, text, count, *, to_all=False):
        """From sending to the last Enter. One more goes first, to connect and to load code."""
        samples = []
        with self.sender() as sender:
            for number in range(count + 1):
                await asyncio.sleep(0.1 if to_all else 0.01)
                to = None if to_all else self.agents[number % len(self.agents)]
                began = send(sender, text, to)
                expected = {agent: [text] for agent in ([to] if to else self.agents)}
                samples.append(self.arrivals.all_read(expected) - began)
        return samples[1:]
