import asyncio
import os
import pty
import subprocess
from pathlib import Path

import pytest

from crewline.runner.commands import (
    MAX_TEXT_BYTES,
    GetGroup,
    InterruptAgent,
    ResumeGroup,
    StartAgent,
    StartGroup,
)
from crewline.runner.errors import NotFound, TooLarge, UserError
from crewline.runner.events import GroupPaused
from crewline.runner.messages.commands import (
    ClearMessages,
    GetMessage,
    ListMessages,
    ResendMessage,
    SendMessage,
)
from crewline.runner.sandbox import PYTHON
from tests.support.waiting import eventually


def body(prompt):
    return prompt.split("\n", 2)[2].rpartition("\n")[0]


async def started(team, *agents):
    await team.open()
    for agent in agents:
        await team.do(StartAgent(agent))
    for agent in agents:
        await team.agent_becomes(agent, "idle")
    return team


async def test_a_burst_arrives_in_order_one_prompt_each(team):
    await started(team, "cat", "dog")
    sends = (team.do(SendMessage("g", f"n{n}", ("cat", "dog"))) for n in range(50))
    await team.delivered((await asyncio.gather(*sends))[-1])
    for agent in ("cat", "dog"):
        await eventually(lambda agent=agent: len(team.pasted(agent)) == 50)
        assert [body(prompt) for prompt in team.pasted(agent)] == [f"n{n}" for n in range(50)]


async def test_a_broadcast_leaves_out_its_sender_and_has_an_outcome_for_each(team):
    await started(team, "cat")
    sent = await team.do(SendMessage("g", "hi", sender="ann", intent="inform"))
    assert [each.agent for each in sent.recipients] == ["bob", "cat", "dog"]
    [prompt] = await eventually(lambda: team.pasted("cat"))
    assert "Message 1 from 'Ann Lee' (ann); intent inform; text/markdown; conversation c1" in prompt
    bob, _, _ = (await team.do(GetMessage("g", 1))).recipients
    assert (bob.state, bob.detail) == ("queued", "waits until the agent is started")
    await team.do(StartGroup("g"))
    await team.delivered(sent)


async def test_a_reply_joins_the_conversation(team):
    await team.open()
    first = await team.do(SendMessage("g", "why?", ("ann lee",), conversation="design"))
    reply = await team.do(SendMessage("g", "so", ("bob",), reply_to=first.number, sender="ann"))
    assert (first.recipients[0].agent, reply.conversation) == ("ann", "design")


async def test_exactly_one_mebibyte_arrives_whole(team):
    await started(team, "cat")
    text = "é" * (MAX_TEXT_BYTES // 2)
    await team.do(SendMessage("g", text, ("cat",)))
    [prompt] = await eventually(lambda: team.pasted("cat"))
    assert body(prompt) == text


async def test_a_line_that_the_terminal_would_cut_arrives_as_a_file(team):
    team.settings["integrations"]["echo"]["command"] = ["sh", "-c", "echo up; exec cat >$HOME/read"]
    await started(team, "cat")
    await team.delivered(await team.do(SendMessage("g", "x" * 5000, ("cat",))))
    read = team.places.agents / "cat/home/read"
    await eventually(lambda: read.exists() and "[end" in read.read_text())
    file = next(word for word in read.read_text().split() if "/inbox/" in word)
    assert body(Path(file).read_text()) == "x" * 5000


@pytest.mark.parametrize(
    ("command", "error", "names"),
    [
        (SendMessage("gg", "x"), NotFound, "Did you mean `g`"),
        (SendMessage("g", "x", ("cat", "bobb")), NotFound, "Did you mean `bob`"),
        (SendMessage("g", "x", ("ann", "bob"), sender="ann"), UserError, "to itself"),
        (SendMessage("g", "x", ()), UserError, "nobody"),
        (SendMessage("g", "x" * (MAX_TEXT_BYTES + 1)), TooLarge, "1,048,576"),
        (SendMessage("g", "a\udcff"), UserError, "not valid UTF-8"),
        (SendMessage("g", "x", reply_to=9), NotFound, "no message 9"),
        (SendMessage("g", "x", reply_to=10**30), UserError, "numbered"),
        (SendMessage("g", "x", conversation="a\n[end]"), UserError, "conversation"),
    ],
)
async def test_a_bad_message_names_its_fault_and_stores_nothing(team, command, error, names):
    await team.open()
    with pytest.raises(error, match=names):
        await team.do(command)
    assert await team.do(ListMessages("g")) == ()


async def test_a_key_sends_once_even_across_a_restart(team):
    await started(team, "cat")
    first = await team.do(SendMessage("g", "once", ("cat",), key="k"))
    await team.reopen()
    assert (await team.do(SendMessage("g", "once", ("cat",), key="k"))).number == first.number
    with pytest.raises(UserError, match="belongs to message 1"):
        await team.do(SendMessage("g", "other", ("cat",), key="k"))
    with pytest.raises(UserError, match="belongs to message 1"):
        await team.do(SendMessage("g", "once", ("dog",), key="k"))
    await team.do(SendMessage("g", "last", ("cat",)))
    await eventually(lambda: "last" in map(body, team.pasted("cat")))
    assert [body(prompt) for prompt in team.pasted("cat")] == ["once", "last"]


async def test_retention_paging_and_clearing_keep_numbers_rising_and_lose_nothing_open(team):
    team.settings["limits"] = {"kept_messages": 3}
    await started(team, "cat")
    await team.do(SendMessage("g", "for later", ("dog",)))
    for n in range(6):
        await team.delivered(await team.do(SendMessage("g", f"n{n}", ("cat",))))

    async def numbers(**page):
        return [message.number for message in await team.do(ListMessages("g", **page))]

    assert await numbers() == [1, 5, 6, 7]
    assert await numbers(before=7, limit=2) == [5, 6]
    assert await team.do(ClearMessages("g")) == 3
    assert (await team.do(SendMessage("g", "next", ("cat",)))).number == 8
    assert await numbers() == [1, 8]


async def test_a_backlog_past_retention_is_dropped_some_time_after_it_is_delivered(team):
    team.settings["limits"] = {"kept_messages": 3}
    await started(team, "cat")
    for n in range(100):
        sent = await team.do(SendMessage("g", f"n{n}", ("dog",)))
    assert len(await team.do(ListMessages("g", limit=200))) == 100
    await team.do(StartAgent("dog"))
    await team.delivered(sent)
    for n in range(4):
        await team.delivered(await team.do(SendMessage("g", f"later {n}", ("cat",))))
    assert [each.number for each in await team.do(ListMessages("g"))] == [102, 103, 104]


async def test_a_dead_letter_can_be_sent_again(team):
    team.integration["env"]["STANDIN_SWALLOW_ENTER"] = "always"
    team.patience |= {"receipt": 0.2, "enter": 5}
    await started(team, "ann")
    sent = await team.do(SendMessage("g", "hello", ("ann",)))
    assert (await team.delivered(sent, "dead")).recipients[0].detail == "not received"
    assert len(await team.do(ListMessages("g", dead=True))) == 1
    team.patience |= {"receipt": 10, "enter": 0.1}
    await team.reopen()
    await team.delivered(await team.do(ResendMessage("g", sent.number)))
    with pytest.raises(UserError, match="no dead letter"):
        await team.do(ResendMessage("g", sent.number))


async def test_a_busy_agent_gets_a_message_at_its_next_tool_call(team):
    await team.open()
    wait = "run: until [ -e {} ]; do sleep 0.02; done"
    task = await team.submit("\n".join(map(wait.format, ("first", "second"))))
    await team.agent_becomes("ann", "working")
    sent = await team.do(SendMessage("g", "news", ("ann",), sender="bob"))
    await eventually(lambda: list(team.places.runtime.glob("runs/*/offer")))
    (team.places.workspaces / "g/first").touch()
    await team.delivered(sent)
    assert (await team.agent("ann")).activity == "working"
    (team.places.workspaces / "g/second").touch()
    await team.outcome(task)
    await team.ask("last")
    screen = team.in_pane(await team.agent("ann"), "capture-pane", "-p", "-S", "-")
    assert screen.count("news") == 1


@pytest.mark.parametrize(("reader", "dies"), [("cli", True), ("nobody", True), ("nobody", False)])
async def test_a_message_that_a_hook_took_is_read_once_though_the_turn_is_cut(team, reader, dies):
    await team.open()
    wait = "until [ -e ${CREWLINE_BELL%/*}/offer ]; do sleep 0.02; done"
    take = f"echo null | {PYTHON} ${{CREWLINE_INSTRUCTIONS%/*}}/hook.py PostToolUse; sleep 60"
    await team.submit(f"run: {wait}; {take if reader == 'nobody' else ''}\nsleep: 60")
    ann = await team.agent_becomes("ann", "working")
    await team.delivered(await team.do(SendMessage("g", "news", ("ann",))))

    def readings():
        transcripts = (team.places.agents / "ann/home").rglob("*.jsonl")
        return sum(file.read_text().count("[request 2-") for file in transcripts)

    await eventually(lambda: reader == "nobody" or readings())
    if dies:
        team.kill(ann)
    else:
        await team.do(InterruptAgent(ann.id))
    await team.ask("last")
    assert readings() == 1


async def test_typing_holds_delivery_and_watching_does_not(team):
    team.patience["typing"] = 1
    await started(team, "cat")
    keyboard, terminal = pty.openpty()
    attach = ["tmux", "-S", team.places.tmux_socket, "attach", "-t", "=cat"]
    env = {"PATH": os.environ["PATH"], "TERM": "vt100"}
    with subprocess.Popen(attach, stdin=terminal, stdout=terminal, env=env) as person:
        try:
            await eventually(lambda: "cat" in team.tmux("list-clients", "-F", "#S"))
            await team.do(SendMessage("g", "watched", ("cat",)))
            await asyncio.sleep(1.1)
            assert len(team.pasted("cat")) == 1
            os.write(keyboard, b"half a li")
            times = ("list-clients", "-t", "=cat", "-F", "#{client_created} #{client_activity}")
            await eventually(lambda: len(set(team.tmux(*times).split())) == 2)
            sent = await team.do(SendMessage("g", "typed over", ("cat",)))
            await asyncio.sleep(0.5)
            assert len(team.pasted("cat")) == 1
            await team.delivered(sent)
        finally:
            person.terminate()
    os.close(keyboard)
    os.close(terminal)


async def test_two_agents_that_answer_without_end_are_paused_once(team):
    team.settings["limits"] = {"hops": 4}
    await started(team, "cat", "dog")
    for sender, to in [("cat", "dog"), ("dog", "cat")] * 2:
        await team.delivered(await team.do(SendMessage("g", "ok", (to,), sender=sender)))
    held = [await team.do(SendMessage("g", "ok", ("dog",), sender="cat")) for _ in range(2)]
    assert [sent.recipients[0].state for sent in held] == ["held", "held"]
    assert (await team.event(GroupPaused)).agents == ("cat", "dog")
    assert (await team.do(GetGroup("g"))).paused
    assert not (await team.do(ResumeGroup("g"))).paused
    await team.delivered(held[1])
    await team.delivered(await team.do(SendMessage("g", "ok", ("cat",), sender="dog")))
    assert len(team.seen(GroupPaused)) == 1


async def test_answers_that_multiply_are_paused_long_before_the_last_hop(team):
    await started(team, "cat", "dog")
    for sender, to in [("cat", "dog"), ("dog", "cat")]:
        await team.delivered(await team.do(SendMessage("g", "ok", (to,), sender=sender)))
    for sender, held in [("dog", 0), ("cat", 10)]:
        sent = [await team.do(SendMessage("g", "ok", ("bob",), sender=sender)) for _ in range(60)]
        assert [each.recipients[0].state for each in sent].count("held") == held
    del team.settings["groups"]["g"]["agents"][1]
    await team.reconfigure()
    await team.delivered(sent[-1], "dead")
