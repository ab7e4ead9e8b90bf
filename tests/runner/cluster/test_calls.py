"""What a runner asks of its hub: context, preparers and tools, also while the hub is away."""

import asyncio
import json
from contextlib import ExitStack
from dataclasses import dataclass, replace
from types import SimpleNamespace

import pytest

from crewline.bot.tools.gh_token import GetGhToken, token_tool
from crewline.runner.cluster.calls.commands import AskContext, CallTool, Prepare
from crewline.runner.cluster.directory import Misplaced
from crewline.runner.commands import Command, GetGroup, OpenGroup, SubmitTask
from crewline.runner.errors import UserError
from crewline.runner.events import TaskStarted
from crewline.runner.mcp import mcp_url
from crewline.runner.mcp.listener import Listener
from crewline.runner.offers import Answer, OfferedTool
from crewline.runner.owners import Dropped, Preparation, Revised
from crewline.runner.subtasks.commands import CreateSubtask
from crewline.runner.values import Checkout, Secrets
from tests.runner.mcp.rig import client_as_lead, sdk_client
from tests.support.waiting import eventually


@dataclass(frozen=True)
class Greet(Command[Answer]):
    """Say hello."""

    name: str


class Hub:
    """The host, a plugin and its tools."""

    def __init__(self, pool):
        self.pool, self.askers, self.served = pool, [], ExitStack()
        self.preparing, self.may_prepare = asyncio.Event(), asyncio.Event()
        self.may_prepare.set()
        pool.host = self

    async def open(self):
        await self.pool.open()
        offers, owners = self.pool.runner.offers, self.pool.runner.owners
        gh = token_tool(SimpleNamespace(role_tokens={None}))

        def grant(asker, request):
            return gh.handle(SimpleNamespace(asker=asker), request)

        tools = [
            OfferedTool("greet", Greet, self.greet, lambda _: True),
            OfferedTool("hidden", Greet, self.greet, lambda _: False),
            OfferedTool("gh_token", GetGhToken, grant, gh.shown_to),
        ]
        self.served.enter_context(offers.offering(tools))
        self.served.enter_context(offers.withholding_for("plug", ["ask_user", "greet"]))
        self.served.enter_context(owners.serving("plug", self.prepare))

    async def greet(self, asker, request):
        self.askers.append(asker)
        if not request.name:
            raise UserError("Name someone.")
        return {"said": f"Hello, {request.name}"}

    async def prepare(self, given):
        self.preparing.set()
        await self.may_prepare.wait()
        if given.text == "break":
            raise UserError("It broke.")
        return Dropped("Too late") if given.text == "drop" else Revised(f"{given.text} (revised)")

    async def context(self, task_key, after):
        return f"Context of {task_key} after {after}"

    async def secrets(self):
        return Secrets()

    def repository_names(self):
        return {"1": "acme/granted", "2": "acme/other"}

    def is_public(self, repository):
        return True


def client_of(machine):
    return client_as_lead(machine, machine.runner.local.gateway)


async def names(client):
    return {tool.name for tool in (await client.list_tools()).tools}


async def test_a_runner_asks_its_hub(unopened_cluster):
    await (hub := Hub(pool := unopened_cluster)).open()
    one = await pool.join("one")
    await context_and_tools_come_from_the_hub(pool, hub, one)
    await a_plugin_prepares_its_tasks_and_withholds(pool, hub)
    await the_hub_trusts_only_what_it_gave(pool, hub, one)
    await the_operator_reaches_a_remote_group(pool)
    await nothing_fails_while_the_hub_is_away(pool, hub, one)
    await a_plugins_subtask_is_taken_for_its_own(pool)


async def context_and_tools_come_from_the_hub(pool, hub, one):
    await pool.do(OpenGroup("g", "A group"))
    await pool.runner.directory.grant("g", Checkout("1", "main", name="acme/granted"))
    calls = ['greet {"name": "Ada"}', 'greet {"name": ""}', "greet {}", "hidden {}", "gh_token {}"]
    lines = "".join(f"\ncall: {each}" for each in calls)
    answer = await pool.ask(f"prompt:{lines}", key="first", briefed=True)
    for said in (
        "Context of first after None",
        '{"said":"Hello, Ada"}',
        "Name someone.",
        "`name` is missing.",
        "You have no tool `hidden`.",
        "You run on a runner, and no GitHub token leaves the hub.",
    ):
        assert said in answer
    asker = hub.askers[0]
    assert (asker.group, asker.runner, asker.task.key) == ("g", "one", "first")
    async with await client_of(one) as client:
        listed = await names(client)
    assert {"greet", "ask_user", "memory_search"} <= listed
    assert "hidden" not in listed

    host = one.runner.parts.host
    assert host.repository_names() == {"1": "acme/granted"}
    assert (host.is_public("1"), host.is_public("2")) == (True, False)
    with pytest.raises(UserError, match="holds no credential"):
        await host.remote("1")


async def a_plugin_prepares_its_tasks_and_withholds(pool, hub):
    text = 'call: ask_user {"question": "?"}\ncall: greet {"name": "Bob"}\nprompt:\nGo'
    answer = await pool.ask(text, owner="plug", data='"mine"')
    for said in ("no tool `ask_user`", "no tool `greet`", "Go (revised)"):
        assert said in answer
    dropped = await pool.outcome(await pool.submit("drop", owner="plug"))
    assert (dropped.state, dropped.result) == ("cancelled", "Too late")
    broken = await pool.outcome(await pool.submit("break", owner="plug"))
    assert (broken.state, broken.result.endswith("It broke.")) == ("failed", True)


async def the_hub_trusts_only_what_it_gave(pool, hub, one):
    await pool.do(OpenGroup("hubs", "On the hub", on_hub=True))
    link, honest = one.runner.link, hub.askers[0]
    task = honest.task

    def greeting(**claims):
        return CallTool(replace(honest, **claims), "greet", {"name": "Eve"})

    for forged in (
        AskContext("someone-elses", None),
        greeting(group="hubs"),
        greeting(agent="claude-code.nobody-1"),
        greeting(task=replace(task, key="someone-elses")),
        greeting(root=replace(task, id=1)),
        greeting(task=replace(task, owner="plug", data='"theirs"')),
        Prepare(Preparation(replace(task, owner="plug"), "Go", Checkout("2", "main"))),
    ):
        with pytest.raises(Misplaced):
            await link.call(forged)
    await link.call(greeting(top="g", role="admin", runner=None))
    assert hub.askers[-1] == honest
    assert (await link.call(AskContext("first", "someone-elses"))).text.endswith("after None")


async def the_operator_reaches_a_remote_group(pool):
    listener = Listener(pool.runner.mcp_asgi(lambda: "token", ()), pool.places.state / "port")
    async with sdk_client(mcp_url(listener.port, sandboxed=False), "token", "legacy") as client:
        members = await client.call_tool("list_members", {"group": "g"})
    await listener.close()
    assert (await pool.lead()).id in json.dumps(members.structured_content)


async def nothing_fails_while_the_hub_is_away(pool, hub, one):
    hub.may_prepare.clear()
    hub.preparing.clear()
    prepared = await pool.submit("Later", owner="plug", key="later")
    briefed = await pool.do(SubmitTask("g", "prompt:", "operator", key="last", briefed=True))
    await hub.preparing.wait()
    await pool.close()
    hub.served.close()
    await eventually(lambda: not one.runner.link.present, timeout=60)
    one.patience["preparer"] = 0
    await one.reopen()
    async with await client_of(one) as client:
        listed, refused = await names(client), await client.call_tool("gh_token", {})
    assert {"gh_token", "start_job", "memory_search"} <= listed
    assert not {"greet", "ask_user"} & listed, "its next task's plugin withholds them"
    assert refused.is_error
    assert "Nothing was done. Go on with other work, and call it again" in refused.content[0].text

    hub.may_prepare.set()
    await hub.open()
    assert (await pool.outcome(prepared)).result == "You said: Later (revised)"
    assert "Context of last after first" in (await pool.outcome(briefed)).result


async def a_plugins_subtask_is_taken_for_its_own(pool):
    parent = await pool.submit("sleep: 600\nGo", owner="plug", data='"whole"')
    await eventually(
        lambda: any(e.task.id == parent.id for e in pool.seen(TaskStarted)), timeout=30
    )
    child = await pool.do(CreateSubtask("sleep: 600\nGo", "A part", parent.id, data='"part"'))
    assert [each.id for each in (await pool.do(GetGroup("g"))).subtasks] == [child.task.id]
