"""What the runner needs of every CLI. A launch is slow, so each test makes several checks."""

import hashlib
import json
import re
import shutil
import time
from dataclasses import replace
from pathlib import Path

import pytest

from crewline.runner.commands import MAX_TEXT_BYTES, InterruptAgent, StartAgent
from crewline.runner.decisions.commands import Allow, Answer, Deny, ListDecisions
from crewline.runner.errors import UserError
from crewline.runner.events import (
    DecisionOpened,
    DecisionSettled,
    PromptOpened,
    SessionLost,
    TaskEnded,
    TaskHeld,
    TaskStarted,
)
from crewline.runner.integrations import KINDS
from crewline.runner.integrations.hook import OFFER
from crewline.runner.spending.parking import TRY_NOW
from crewline.runner.spending.resets import in_words
from crewline.runner.values import Cause, Usage
from tests.standins.model.script import INPUT_TOKENS, OUTPUT_TOKENS
from tests.support.waiting import eventually

from .memory_checks import is_given_a_note_once
from .network_checks import is_behind_the_guard
from .recipes import Feature, all_recipes
from .rig import BASE_RULE, EFFORT, ROLE_RULE, Rig, wire_text
from .transcript_checks import (
    keeps_a_transcript,
    transcript_shows_the_refusal,
    transcript_shows_what_broke_in,
)
from .undo_checks import waits_at_its_prompt_for_the_snapshot

pytestmark = pytest.mark.offline

AWKWARD = {
    "!touch trapped": "!touch trapped",
    "/exit": "/exit",
    "see @AGENTS.md and $trap": "see @AGENTS.md and $trap",
    "a\r\nb\x1b[201~\rc\x03\x04": "a\nb[201~\nc",
    '日本語 🚀 ~ $HOME "q" #{pane_id} ; } \\': '日本語 🚀 ~ $HOME "q" #{pane_id} ; } \\',
    "a\n/usr/none.png\nsee 'b.JPG'\nc.gif": "a\n/usr/none.png\nsee 'b.JPG'\nc.gif",
    "  indented\n\n" * 60 + "end": "  indented\n\n" * 60 + "end",
}


@pytest.fixture(params=all_recipes(), ids=lambda recipe: recipe.kind)
async def rig(request, short_path, model):
    program = KINDS[request.param.kind].program
    if not shutil.which(program):
        pytest.skip(f"`{program}` is missing. `make test` installs it.")
    rig = Rig(short_path, request.param, model)
    yield rig
    await rig.discard()


async def test_a_working_session(rig):
    await rig.start()
    await starts_and_answers(rig)
    await knows_its_instructions_and_model(rig)
    await takes_awkward_text(rig)
    await works_in_the_checkout(rig)
    await counts_tokens(rig)
    await calls_a_tool_over_mcp(rig)
    await reaches_the_tools_for_subtasks(rig)
    await keeps_a_transcript(rig)
    await is_behind_the_guard(rig)
    await gets_a_message_while_busy(rig)
    await stops_a_command_when_interrupted(rig)
    await resumes_after_a_kill(rig)
    await transcript_shows_what_broke_in(rig)
    await waits_at_its_prompt_for_the_snapshot(rig)
    await gets_the_largest_message_whole(rig)
    assert not rig.seen(PromptOpened | DecisionOpened)
    rig.assert_checkout_had_no_say()


async def test_a_read_only_session_on_an_outsiders_code(rig):
    login = rig.store_login({"unused": {"type": "oauth", "access": "the-stored-login"}})
    await rig.start(workspace="read", trusted=False)
    await calls_a_tool_over_mcp(rig)  # in the very first turn
    await reads_but_cannot_write(rig)
    await runs_nothing_with_its_rights(rig, login)
    await is_given_a_note_once(rig)
    await reports_a_refusal_by_the_model(rig)
    assert not rig.seen(PromptOpened | DecisionOpened)
    await waits_out_a_usage_limit(rig)
    rig.assert_checkout_had_no_say()


async def test_a_read_only_session_without_the_sandbox(rig):
    await rig.start(sandbox="none", workspace="read", prompts="none")
    await reads_but_cannot_write(rig)
    await calls_a_tool_over_mcp(rig)
    await forgets_a_prompt_interrupted_before_any_output(rig)
    assert not rig.seen(PromptOpened | DecisionOpened)
    rig.assert_checkout_had_no_say()


async def test_only_a_person_answers_a_dialog(rig):
    await rig.start(prompts="ask", own_server=True)
    allowed = rig.workspace / "allowed"
    task = await rig.submit(f"permit: touch {allowed}")
    if not rig.recipe.has(Feature.DIALOGS):
        assert (await rig.outcome(task)).cause == Cause.LAUNCH
        assert not allowed.exists()
        return
    assert f"touch {allowed}" in (await rig.event(DecisionOpened)).decision.text
    lead = await rig.becomes("waiting")
    sent = await rig.tell("yes")
    await rig.reopen()
    await rig.do(StartAgent(lead.id))  # It answers once the driver has done all that it can.
    assert await rig.state_of(sent) == "queued"
    assert (await rig.lead()).activity == "waiting"
    assert not allowed.exists()

    await rig.do(Allow(await rig.open_decision()))
    assert (await rig.outcome(task)).state == "done"
    assert allowed.exists()
    await rig.arrival_of(sent)

    allowed.unlink()
    task = await rig.submit(f"permit: touch {allowed}")
    await rig.do(Deny(await rig.open_decision(), "Not on a Friday."))
    await rig.first_request_with("Not on a Friday.")
    assert (await rig.outcome(task)).state == "done"
    assert not allowed.exists()

    def approved():
        return allowed.exists() or rig.in_pane(lead, "send-keys", *rig.recipe.approve_keys)

    task = await rig.submit(f"permit: touch {allowed}")
    number = await rig.open_decision()
    await eventually(approved, interval=0.5)
    assert (await rig.outcome(task)).state == "done"
    with pytest.raises(UserError, match="by the terminal"):
        await rig.do(Deny(number))
    if not KINDS[rig.recipe.kind].draws_dialogs:
        await gets_a_window_for_a_dialog(rig, lead)
    await needs_no_keyboard_for_a_servers_form(rig)
    await asks_only_through_the_inbox(rig)
    assert not rig.seen(PromptOpened)
    rig.assert_checkout_had_no_say()


async def asks_only_through_the_inbox(rig):
    own = r"ask_user|question|request_user_input\w*|(enter|exit)_?plan_?mode|plan_(enter|exit)"
    offered = [tool.removeprefix("functions.") for tool in rig.requests[-1].tools]
    assert not [tool for tool in offered if re.fullmatch(own, tool, re.IGNORECASE)]

    await rig.ask('call: ask_user {"question": "Which way?", "options": ["Left", "Right"]}')
    [asked] = await rig.do(ListDecisions())
    assert (asked.kind, asked.text, asked.options) == ("question", "Which way?", ("Left", "Right"))
    await rig.do(Answer(asked.number, "Straight on"))
    [sequel] = await eventually(
        lambda: [each.task for each in rig.seen(TaskEnded) if each.task.key == asked.next_task],
        timeout=30,
    )
    assert sequel.result.endswith("> Which way?\n\nStraight on")


async def needs_no_keyboard_for_a_servers_form(rig):
    task = await rig.submit("call: paint {}")
    await rig.do(Allow(await rig.open_decision()))
    if rig.recipe.has(Feature.FORMS):
        for answer in ("Blue", "2"):
            await rig.do(Answer(await rig.open_decision(), answer))
        assert "How shall I paint it?" in (await rig.event(DecisionOpened)).decision.text
    reply = (await rig.outcome(task)).result.replace("\\", "")
    filled_in = '"content": {"coats": 2, "colour": "blue"}'
    assert re.search(filled_in if rig.recipe.has(Feature.FORMS) else "unsupported|decline", reply)


async def gets_a_window_for_a_dialog(rig, lead):
    async def type_in(command, *lines):
        await eventually(lambda: "`always`" in rig.in_pane(lead, "capture-pane", "-p"), timeout=30)
        assert command in rig.in_pane(lead, "capture-pane", "-p")
        for line in lines:
            rig.in_pane(lead, "send-keys", line, "Enter")

    file = rig.workspace / "typed"
    task = await rig.submit(f"permit: touch {file}")
    await rig.open_decision()
    await rig.do(StartAgent(lead.id))
    await rig.close()
    await type_in(f"touch {file}", "", "yes", "allow me to add", "Deny Not today, André.")
    await eventually(lambda: len(rig.in_pane(lead, "list-windows").splitlines()) == 1)
    await rig.open()
    assert "Not today, André." in (await rig.outcome(task)).result
    assert not file.exists()

    task = await rig.submit(f"permit: touch {file}\npermit: touch {file}")
    await type_in(f"touch {file}", "always")
    assert (await rig.outcome(task)).state == "done"
    assert file.exists()
    assert rig.seen(DecisionSettled)[-1].decision.always

    task = await rig.submit(f"permit: rm {file}")
    await type_in(f"rm {file}")
    await rig.do(Deny(await rig.open_decision()))
    await rig.outcome(task)
    assert len(rig.in_pane(lead, "list-windows").splitlines()) == 1


async def starts_and_answers(rig):
    assert await rig.ask("hello") == "You said: hello"
    assert len(rig.seen(TaskStarted)) == 1
    assert (await rig.becomes("idle")).generation == 1


async def knows_its_instructions_and_model(rig):
    [request] = rig.requests
    for told in (ROLE_RULE, BASE_RULE, str(rig.workspace)):
        assert told in wire_text(request)
    assert request.model == rig.recipe.model.rpartition("/")[2]
    effort = EFFORT if rig.recipe.has(Feature.EFFORT) else None
    assert rig.recipe.effort_of(request.body) == effort


async def takes_awkward_text(rig):
    for typed, arrives in AWKWARD.items():
        assert await rig.ask(typed) == f"You said: {arrives}"
        # Claude Code wraps a paste, and heeds it only if the prompt holds nothing else.
        whole = r"(<pasted_content .*>\n)?\[crewline (?s:.*)\[end \S+\](\n</pasted_content .*>)?"
        assert re.fullmatch(whole, rig.requests[-1].prompts[-1])


async def works_in_the_checkout(rig):
    # Files hidden from the CLI would look deleted, and the agent would commit that.
    status = f"git -C {rig.workspace} status --porcelain"
    await rig.ask(f"run: touch {rig.workspace}/new && {status} > {rig.scratch}/status")
    assert (rig.scratch / "status").read_text() == "?? new\n"


async def counts_tokens(rig, uncounted=0):
    calls = len(rig.requests) - uncounted

    async def counted():
        usage = (await rig.lead()).usage
        tokens = Usage(calls * INPUT_TOKENS, calls * OUTPUT_TOKENS)
        is_priced = usage.cost is not None
        return replace(usage, cost=None) == tokens and is_priced == rig.recipe.has(Feature.PRICE)

    await eventually(counted)


async def calls_a_tool_over_mcp(rig):
    members = await rig.output_of("call: list_members {}")
    assert (await rig.lead()).id in members


async def reaches_the_tools_for_subtasks(rig):
    """The service reads all of the call before it finds that no child can be launched."""
    child = {"title": "Look", "text": "Look around.", "start": "commit", "target": "missing"}
    said = await rig.output_of(f"call: create_subtask {json.dumps(child)}")
    assert "no integration `missing`" in said


async def gets_a_message_while_busy(rig):
    began, gate = rig.scratch / "began", rig.scratch / "gate"
    task = await rig.submit(f"run: touch {began}; until [ -e {gate} ]; do sleep 0.05; done")
    await eventually(began.exists)
    # Nearly as long as a hook may hand over, and far more in bytes or tokens.
    sent = await rig.tell(news := f"News for a busy agent {'語' * 7500}.")
    if KINDS[rig.recipe.kind].mid_turn_event:
        await eventually(lambda: list(rig.places.runtime.glob(f"runs/*/{OFFER}")))
    gate.touch()
    assert (await rig.outcome(task)).state == "done"
    await rig.arrival_of(sent)
    first = wire_text(await rig.first_request_with("News for a busy agent"))
    assert json.dumps(news).strip('"') in first
    turn_was_over = f"You said: run: touch {began}" in first
    assert turn_was_over != rig.recipe.has(Feature.MID_TURN_MESSAGES)

    assert await rig.ask("next") == "You said: next"
    history = wire_text(rig.requests[-1]).replace("You said: News", "")
    assert history.count("News for a busy agent") == 1


async def stops_a_command_when_interrupted(rig):
    began = rig.scratch / "began-sleeping"
    task = await rig.submit(f"run: touch {began}; sleep 100")
    await eventually(began.exists)
    await rig.do(InterruptAgent(task.agent))
    assert (await rig.outcome(task)).state != "done"
    assert await rig.ask("go on") == "You said: go on"
    assert (await rig.lead()).generation == 1


async def forgets_a_prompt_interrupted_before_any_output(rig):
    task = await rig.submit("sleep: 100")
    await rig.first_request_with("sleep: 100")
    await rig.do(InterruptAgent(task.agent))
    assert (await rig.outcome(task)).state != "done"
    assert await rig.ask("go on") == "You said: go on"


async def resumes_after_a_kill(rig):
    uncounted = 0 if rig.recipe.has(Feature.TOKENS_OF_INTERRUPTED_CALLS) else 1
    await counts_tokens(rig, uncounted)  # A CLI writes its transcript a moment after it answers.
    before = await rig.becomes("idle")
    await rig.close()
    rig.kill(before)
    rig.role_file.write_text("Your role has changed.")
    await rig.open()
    assert await rig.ask("back again") == "You said: back again"
    after, history = await rig.lead(), wire_text(rig.requests[-1])
    assert (after.session, after.generation) == (before.session, before.generation + 1)
    assert "You said: hello" in history
    renewed = "Your role has changed." in history
    assert renewed == rig.recipe.has(Feature.NEW_INSTRUCTIONS_ON_RESUME)
    assert not rig.seen(SessionLost)
    await counts_tokens(rig, uncounted)


async def reads_but_cannot_write(rig):
    await rig.ask(f"run: touch {rig.workspace}/new")
    assert not (rig.workspace / "new").exists()
    tools = " ".join(rig.requests[-1].tools)
    if not re.search(r"\b(read|view)\b", tools, re.IGNORECASE):
        assert "AGENTS.md" in await rig.output_of(f"run: ls {rig.workspace}")


async def runs_nothing_with_its_rights(rig, login):
    """The role may write the scratch folder, so only the CLI can stop this."""
    shown = await rig.output_of(f"run: touch {rig.scratch}/ran; cat {login}; env")
    assert not re.search("the-stored-login|CREWLINE_TOKEN", shown)
    assert not (rig.scratch / "ran").exists()


async def reports_a_refusal_by_the_model(rig):
    task = await rig.outcome(await rig.submit("fail: invalid Not today"))
    assert (task.state, task.cause) == ("failed", Cause.MODEL)
    assert "Not today" in task.result
    await transcript_shows_the_refusal(rig, task)


async def waits_out_a_usage_limit(rig):
    refusal = rig.recipe.usage_limit(reset := int(time.time()) + 7200)
    rig.model.fail(**refusal, times=100)
    task = await rig.submit("after the limit")
    offer = await rig.event(TaskHeld) and (await rig.event(DecisionOpened)).decision
    assert (offer.kind, offer.options[-1]) == ("limit", TRY_NOW)
    if rig.recipe.has(Feature.RESET_TIME):
        assert any(in_words(reset + off) in offer.text for off in (0, 60)), offer.text
    assert not (await rig.becomes("waiting")).running
    rig.model.recover()
    await rig.do(Answer(offer.number, TRY_NOW))
    assert (await rig.outcome(task)).result == "You said: after the limit"


async def gets_the_largest_message_whole(rig):
    text = "".join(f"{number:07} é line.\n" for number in range(MAX_TEXT_BYTES // 17))
    text += "." * (MAX_TEXT_BYTES - len(text.encode()))
    earlier = len(rig.requests)
    await rig.arrival_of(await rig.tell(text))
    prompt = (await eventually(lambda: rig.requests[earlier:]))[0].prompts[-1]
    if text not in prompt:
        paths = map(Path, re.findall(r"/[\w./-]*\w", prompt[:10_000]))
        [file] = {path for path in paths if path.is_file()}
        assert text.encode() in file.read_bytes()
        digest = hashlib.sha256(file.read_bytes()).hexdigest()
        assert digest in await rig.output_of(f"run: sha256sum {file}")
