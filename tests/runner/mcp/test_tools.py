"""The tools, through the SDK's own client, in both generations of the protocol."""

import json
import re

import pytest
from mcp import MCPError

from crewline.runner.commands import MAX_TEXT_BYTES, GetAgent, GetGroup, ReportProgress
from crewline.runner.errors import NotFound
from crewline.runner.mcp.tools import TOOLS
from crewline.runner.messages.commands import SendMessage
from crewline.runner.skills import skill_text
from tests.runner.mcp.rig import ADA, BOB, OPERATOR_TOKEN, sdk_client

both_protocols = pytest.mark.parametrize("mode", ["auto", "legacy"])


def agent(crew, mode="auto"):
    return sdk_client(crew.url, crew.token, mode)


def operator(crew, mode="auto"):
    return sdk_client(crew.service_url, OPERATOR_TOKEN, mode)


async def answer(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result.content
    assert json.loads(result.content[0].text) == result.structured_content
    return result.structured_content


async def refusal(client, tool, arguments):
    result = await client.call_tool(tool, arguments)
    assert result.is_error
    return result.content[0].text


@pytest.mark.parametrize(("mode", "version"), [("auto", "2026-07-28"), ("legacy", "2025-11-25")])
async def test_an_agent_is_shown_its_tools_and_the_runner_is_told(crew, mode, version):
    async with agent(crew, mode) as client:
        assert client.protocol_version == version
        assert crew.listed == []
        tools = {tool.name: tool for tool in (await client.list_tools()).tools}
        await answer(client, "send_dm", to="Bob", text="Hello")
    assert crew.listed == [ADA]
    hints = [tools[name].annotations.destructive_hint for name in ("list_members", "stop_job")]
    assert hints == [False, True]
    assert {name: tool.input_schema.get("required") for name, tool in tools.items()} == {
        "list_members": None,
        "list_agent_statuses": None,
        "get_agent_status": ["agent"],
        "report_progress": ["summary"],
        "send_dm": ["to", "text"],
        "send_multicast": ["to", "text"],
        "broadcast_group": ["text"],
        "ask_user": ["question"],
        "start_job": ["command"],
        "get_job": ["job"],
        "stop_job": ["job"],
        "hand_over": ["to"],
        "create_subtask": ["text", "title"],
        "list_subtasks": None,
        "get_subtask": ["subtask"],
        "await_subtasks": None,
        "cancel_subtask": ["subtask"],
    }
    text = tools["send_dm"].input_schema["properties"]["text"]
    assert text["type"] == "string"
    assert "1 MiB" in text["description"]
    assert tools["report_progress"].description == ReportProgress.__doc__


@both_protocols
async def test_calls_become_commands_with_the_callers_own_group_and_id(crew, mode):
    me = ADA.agent
    async with agent(crew, mode) as client:
        sent = await answer(client, "send_dm", to="Bob", text="a", intent="response", reply_to=3)
        await answer(client, "send_multicast", to=["Bob", "Cy"], text="b", key="once")
        await answer(client, "broadcast_group", text="c", intent=None, reply_to=None)
        await answer(client, "report_progress", summary="d", next_step="e")
        await answer(client, "get_agent_status", agent="Bob")
        await answer(client, "list_members")
    assert crew.commands == [
        SendMessage("team", "a", ("Bob",), "response", reply_to=3, sender=me),
        SendMessage("team", "b", ("Bob", "Cy"), key="once", sender=me),
        SendMessage("team", "c", sender=me),
        ReportProgress(me, "d", next_step="e"),
        GetAgent("Bob", "team"),
        GetGroup("team"),
    ]
    assert (sent["number"], sent["recipients"]) == (12, [{"agent": BOB.agent, "state": "queued"}])


async def test_members_and_statuses(crew):
    async with agent(crew) as client:
        ada, bob = (await answer(client, "list_members"))["members"]
        everyone = await answer(client, "list_agent_statuses")
        flagged = await answer(client, "list_agent_statuses", attention_only=True)
        all_again = await answer(client, "list_agent_statuses", attention_only="false")
        detail = await answer(client, "get_agent_status", agent="Bob")
    assert (ada["you"], "you" in bob) == (True, False)
    assert (bob["name"], bob["role"], bob["description"]) == ("Bob", "reviewer", "Reads diffs.")
    assert [status["activity"] for status in everyone["agents"]] == ["working", "waiting"]
    assert all_again == everyone
    assert [status["id"] for status in flagged["agents"]] == [BOB.agent]
    assert (detail["waiting_messages"], detail["progress"]["blocker"]) == (3, "A database.")
    assert detail["transitions"] == [
        {"activity": "waiting", "reason": "a question", "seconds_ago": 90}
    ]
    assert "secret" not in json.dumps([everyone, detail])


@both_protocols
async def test_bad_arguments_are_named_and_change_nothing(crew, mode):
    hello = {"to": "Bob", "text": "Hello"}
    cases = [
        ("send_dm", {**hello, "sender": BOB.agent}, "`sender` is not an argument"),
        ("send_dm", {**hello, "group": "other"}, "`group` is not an argument"),
        ("get_agent_status", {"agent": "Bob", "group": None}, "`group` is not an argument"),
        ("report_progress", {"summary": "x", "agent": "Bob"}, "`agent` is not an argument"),
        ("broadcast_group", hello, "`to` is not an argument"),
        ("send_dm", {"to": "Bob", "message": "Hello"}, "`send_dm` takes: to, text, intent"),
        ("send_dm", {**hello, "to": None}, "`to` is missing"),
        ("send_dm", {**hello, "to": ["Bob", "Cy"]}, "`to`: Input should be a valid string"),
        ("send_multicast", {**hello, "to": []}, "`to`: List should have at least 1"),
        ("send_multicast", hello, "`to`: Input should be a valid list"),
        ("send_dm", {**hello, "intent": "shout"}, "'request', 'inform' or 'response'"),
    ]
    async with agent(crew, mode) as client:
        for tool, arguments, expected in cases:
            assert expected in await refusal(client, tool, arguments)
    assert crew.commands == []


@both_protocols
async def test_a_mistake_is_told_and_a_bug_is_only_logged(crew, mode, caplog):
    async with agent(crew, mode) as client:
        crew.failure = NotFound("No agent `Bbo`. Did you mean `Bob`?")
        assert await refusal(client, "get_agent_status", {"agent": "Bbo"}) == str(crew.failure)
        crew.failure = OSError("/private/path")
        assert "private" not in await refusal(client, "list_members", {})
    assert "/private/path" in caplog.text


@both_protocols
async def test_the_largest_text_arrives_whole_in_its_longest_spelling(crew, mode):
    text = "\x01" * MAX_TEXT_BYTES
    async with agent(crew, mode) as client:
        await answer(client, "send_dm", to="Bob", text=text)
    assert crew.commands[0].text == text


@both_protocols
async def test_an_operator_names_the_group_and_is_no_agent(crew, mode):
    async with operator(crew, mode) as client:
        tools = (await client.list_tools()).tools
        assert "`group` is missing" in await refusal(client, "broadcast_group", {"text": "Hello"})
        await answer(client, "send_dm", group="other", to="Bob", text="Hello")
        groups = await answer(client, "list_groups")
    assert crew.commands[0] == SendMessage("other", "Hello", ("Bob",))
    assert groups == {"groups": [{"id": "team", "title": "The team", "agents": 2}]}
    assert crew.listed == []
    agents_only = {"start_job", "get_job", "stop_job", "report_progress", "hand_over", "ask_user"}
    agents_only |= {tool.name for tool in TOOLS if "subtask" in tool.name}
    assert {tool.name for tool in tools} == {tool.name for tool in TOOLS} - agents_only


@both_protocols
async def test_a_tool_that_is_not_shown_cannot_be_called(crew, mode):
    for connect, tool in ((agent, "list_groups"), (operator, "report_progress"), (agent, "nope")):
        async with connect(crew, mode) as client:
            with pytest.raises(MCPError, match=f"no tool `{tool}`.*send_dm"):
                await client.call_tool(tool, {})
    assert crew.commands == []


@both_protocols
async def test_a_client_does_not_notice_a_restart(crew, mode):
    async with agent(crew, mode) as client:
        await answer(client, "list_members")
        await crew.close()
        await crew.open()
        await answer(client, "list_members")
    assert len(crew.commands) == 2


def test_every_cli_can_spell_the_names_and_the_skill_knows_them():
    skills = "".join(map(skill_text, ("teamwork", "worker", "subtasks", "subtask")))
    for tool in TOOLS:
        assert re.fullmatch("[a-z_]+", tool.name)
        assert (f"`{tool.name}`" in skills) == (type(ADA) in tool.callers)
