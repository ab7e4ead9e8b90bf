"""A real gateway on real ports, in front of a runner that records its commands."""

import asyncio
import time
from contextlib import asynccontextmanager

import httpx2
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from crewline.runner import commands, values
from crewline.runner.mcp import Gateway, mcp_url
from crewline.runner.mcp.listener import Listener
from crewline.runner.messages.commands import SendMessage
from crewline.runner.messages.values import Delivery, Recipient, Sent
from crewline.runner.places import Places
from crewline.runner.pool import roster
from crewline.runner.subtasks.commands import GetLineage
from crewline.runner.subtasks.values import Lineage
from crewline.runner.values import Activity, Caller

ADA = Caller("team", "codex.brave-otter", run=7, generation=2)
BOB = Caller("team", "pi.calm-heron", run=8, generation=1)
OPERATOR_TOKEN = "the-operator-token"
PUBLIC = "crew.example.com"
ACCEPT = {"Accept": "application/json, text/event-stream"}


def rpc(method, **params):
    return {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


@asynccontextmanager
async def sdk_client(url, token, mode):
    async with (
        httpx2.AsyncClient(headers=bearer(token), trust_env=False) as http,
        Client(streamable_http_client(url, http_client=http), mode=mode) as client,
    ):
        yield client


async def client_as_lead(pool, gateway):
    lead = await pool.lead()
    run = (await roster.live_runs(pool.db))[lead.id]
    token = gateway.capability(Caller("g", lead.id, run.id, lead.generation))
    return sdk_client(mcp_url(await gateway.listen(), sandboxed=False), token, "legacy")


class Rig:
    def __init__(self, folder):
        self.places = Places(folder, folder, folder)
        self.live = {ADA, BOB}
        self.commands, self.listed = [], []
        self.failure = None

    async def open(self):
        self.gateway = Gateway(
            *(self.places, self.execute, self.live.__contains__, self.listed.append),
            catch_up=lambda _: asyncio.sleep(0),
        )
        self.port = await self.gateway.listen()
        self.url = mcp_url(self.port, sandboxed=False)
        self.token = self.gateway.capability(ADA)
        mounted = self.gateway.asgi(lambda: OPERATOR_TOKEN, [PUBLIC])
        self._service = Listener(mounted, self.places.state / "service.port")
        self.service_url = mcp_url(self._service.port, sandboxed=False)

    async def close(self):
        await self._service.close()
        await self.gateway.close()

    async def execute(self, command):
        if isinstance(command, GetLineage):
            # This and the look at the group before it only find out which tools are shown.
            assert isinstance(self.commands.pop(), commands.GetGroup)
            return Lineage(may_delegate=True)
        self.commands.append(command)
        if self.failure:
            raise self.failure
        ada, bob = _agents()
        group = values.Group("team", "The team", (ada, bob), (), None)
        change = values.Transition(bob.since, bob.activity, bob.reason)
        queued = Recipient(bob.id, Delivery.QUEUED)
        return {
            commands.ListGroups: (group,),
            commands.GetGroup: group,
            commands.GetAgent: values.AgentDetail(bob, 3, (change,)),
            commands.ReportProgress: None,
            SendMessage: Sent("team", 12, "c-12", (queued,)),
        }[type(command)]


def _agents():
    then = time.time() - 90
    role = values.Role("reviewer", "rev", "Reads diffs.")
    progress = values.Progress("Halfway.", "testing", None, "A database.", None, then)
    ada = values.Agent(ADA.agent, "team", "Ada", "codex", Activity.WORKING, None, then, 2, "secret")
    waiting = ("pi", Activity.WAITING, "a question", then, 1, "secret")
    extras = {"role": role, "running": True, "progress": progress, "attention": "It is blocked."}
    return ada, values.Agent(BOB.agent, "team", "Bob", *waiting, **extras)
