"""Which task an agent's tools follow from, in the moments before that task is known to run."""

import asyncio
from dataclasses import dataclass

import pytest

from crewline.runner.commands import Command
from crewline.runner.messages.commands import SendMessage
from crewline.runner.offers import Answer, OfferedTool
from crewline.runner.pool.courier import Courier
from crewline.runner.pool.process import Process
from tests.runner.mcp.rig import client_as_lead


@dataclass(frozen=True)
class Whose(Command[Answer]):
    """Name the task in hand."""


async def whose(asker, _request):
    return {"task": asker.task and asker.task.id}


@pytest.fixture
async def offered(pool):
    tools = [
        OfferedTool("whose", Whose, whose, bool),
        OfferedTool("for_tasks", Whose, whose, lambda asker: bool(asker.task)),
    ]
    with pool.runner.offers.offering(tools):
        yield pool


async def test_a_cli_that_lists_its_tools_once_it_is_ready_gets_its_tasks(offered, monkeypatch):
    listed, paste = [], Courier.paste

    async def list_first(*arguments):
        async with await client_as_lead(offered, offered.runner._gateway) as client:
            listed.extend(tool.name for tool in (await client.list_tools()).tools)
        return await paste(*arguments)

    monkeypatch.setattr(Courier, "paste", list_first)
    await offered.ask("hello")
    assert "for_tasks" in listed


async def test_a_call_that_overtakes_its_turns_hook_belongs_to_that_turn(offered, monkeypatch):
    note_paste, queued = Process.note_paste, []

    async def note_late(process, work):
        if not work.task:
            queued.append(await offered.submit("call: whose {}"))
        await asyncio.sleep(0.5)
        await note_paste(process, work)

    await offered.ask("hello")
    monkeypatch.setattr(Process, "note_paste", note_late)
    lead = await offered.lead()
    await offered.delivered(await offered.do(SendMessage("g", "call: whose {}", to=(lead.id,))))
    [task] = queued
    assert f'{{"task":{task.id}}}' in (await offered.outcome(task)).result
    assert '{"task":null}' in offered.in_pane(lead, "capture-pane", "-pJS", "-100")
