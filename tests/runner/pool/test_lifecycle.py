import asyncio
import json

import pytest

from crewline.runner.commands import (
    GetAgent,
    GetGroup,
    InterruptAgent,
    ReadScreen,
    ReportProgress,
    RestartAgent,
    StartAgent,
    StartGroup,
    StopAgent,
)
from crewline.runner.errors import NotFound, UserError
from crewline.runner.events import DeliveryEnded
from crewline.runner.messages.commands import ResendMessage, SendMessage
from crewline.runner.pool import roster
from crewline.runner.pool.records import Wanted
from crewline.runner.pool.slots import Slots
from crewline.runner.service import end_all_runs
from crewline.runner.storage import Database
from crewline.runner.terminals.control import ControlClient, TmuxError
from crewline.runner.values import Usage
from tests.support.waiting import eventually

HOLE = "truncate -s 1T $CREWLINE_SPOOL; sleep 60"


async def test_start_all_is_idempotent_and_has_a_result_for_each(team):
    team.settings["integrations"]["gone"] = {"kind": "plain", "command": ["no-such-program"]}
    team.settings["groups"]["g"]["agents"][3]["integration"] = "gone"
    await team.open()
    first, _ = await asyncio.gather(team.do(StartGroup("g")), team.do(StartGroup("g")))
    assert [each.outcome for each in first] == ["started"] * 3 + ["failed"]
    assert "not on PATH" in first[3].detail
    again = await team.do(StartGroup("g"))
    assert [each.outcome for each in again] == ["already_running"] * 3 + ["failed"]
    assert [agent.generation for agent in (await team.do(GetGroup("g"))).agents[:3]] == [1] * 3


async def test_stop_and_restart_keep_the_session_and_the_last_screen(team):
    await team.open()
    await team.ask("hello")
    session = (await team.agent("ann")).session
    stopped = await team.do(StopAgent("Ann Lee"))
    assert (stopped.activity, stopped.running) == ("stopped", False)
    assert "You said: hello" in await team.do(ReadScreen("ann"))
    await team.do(StartAgent("ann"))
    assert (await team.do(RestartAgent("ann"))).outcome == "started"
    ann = await team.agent_becomes("ann", "idle")
    assert (ann.generation, ann.session) == (3, session)


async def test_interrupt_ends_the_turn_or_sends_ctrl_c(team):
    await team.open()
    task = await team.submit("run: true\nsleep: 60")
    await team.do(StartAgent("cat"))
    await team.agent_becomes("ann", "working")
    await team.agent_becomes("cat", "idle")
    assert (await team.do(InterruptAgent("ann"))).activity != "working"
    await team.do(InterruptAgent("cat"))
    assert (await team.outcome(task)).state == "cancelled"
    assert await team.ask("next") == "You said: next"
    assert await eventually(lambda: team.pasted("cat")) == ["interrupted"]
    with pytest.raises(UserError, match="not running"):
        await team.do(InterruptAgent("dog"))


async def test_a_plain_command_that_an_interrupt_ends_has_not_crashed(team):
    team.settings["integrations"]["echo"]["command"] = ["sh", "-c", "echo up; exec cat"]
    await team.open()
    await team.do(StartAgent("cat"))
    await team.agent_becomes("cat", "idle")
    await team.do(InterruptAgent("cat"))

    async def since_the_interrupt():
        return [step.activity for step in (await team.do(GetAgent("cat"))).transitions][2:]

    assert (await eventually(since_the_interrupt))[0] == "starting"


async def test_started_agents_come_back_after_a_crash_and_a_reboot(team):
    team.patience["restart"] = 0.01
    await team.open()
    await team.do(StartAgent("cat"))
    team.kill(await team.agent_becomes("cat", "idle"))

    async def runs_as(generation):
        cat = await team.agent("cat")
        return (cat.generation, cat.activity) == (generation, "idle")

    await eventually(lambda: runs_as(2))
    await team.close()
    end_all_runs(team.places)
    await team.open()
    await eventually(lambda: runs_as(3))
    assert not (await team.agent("dog")).running


async def test_a_crash_loop_stops_and_says_why(team):
    team.patience["restart"] = 0.01
    team.settings["integrations"]["echo"]["command"] = ["sh", "-c", "echo oops; sleep .3; exit 7"]
    await team.open()
    await team.do(StartAgent("cat"))

    async def given_up():
        cat = await team.agent("cat")
        return "Left stopped after 3 crashes" in (cat.attention or "") and cat

    cat = await eventually(given_up)
    assert (cat.activity, cat.exit_status, cat.generation) == ("crashed", 7, 3)
    assert "oops" in cat.reason


async def test_a_message_that_crashes_the_cli_holds_up_none_behind_it(team):
    await team.open()
    await team.do(StartAgent("ann"))
    poison, after = [await team.do(SendMessage("g", text, ("ann",))) for text in ("crash:", "hi")]
    await team.delivered(poison, "dead")
    await team.delivered(after)


async def test_at_the_cap_the_idlest_agent_makes_room_for_one_with_work(team):
    team.settings["limits"] = {"live_agents": 1}
    await team.open()
    await team.ask("hello")
    assert (await team.do(StartAgent("bob"))).outcome == "waiting"
    assert (await team.agent("ann")).running
    await team.delivered(await team.do(SendMessage("g", "work", ("bob",))))
    assert (await team.agent("ann")).activity == "hibernating"
    assert await team.ask("back") == "You said: back"


async def test_the_cap_holds_up_no_message_after_a_restart_of_the_service(team):
    await team.open()
    await team.ask("hello")
    await asyncio.sleep(team.patience["transcript"] * 2)
    sent = await team.do(SendMessage("g", "work", ("bob",)))
    await team.close()
    async with Database.open(team.places.database) as db, db.write() as tx:
        await roster.want(tx, "bob", Wanted.ON_DEMAND)
    team.settings["limits"] = {"live_agents": 1}
    await team.open()
    await team.delivered(sent)


def test_a_free_slot_goes_to_the_first_agent_that_has_a_message():
    woken = []
    slots = Slots(lambda: 1, woken.append)
    slots.occupy("live")
    assert not slots.claim("no work", has_work=False)
    assert not slots.claim("work", has_work=True)
    slots.set_idle("live", True)
    slots.release("live")
    assert woken == ["live", "work"]
    assert not slots.claim("no work", has_work=False)
    assert slots.claim("work", has_work=True)


async def test_a_new_idle_limit_applies_to_an_agent_that_is_idle_already(team):
    await team.open()
    await team.ask("hello")
    await asyncio.sleep(team.patience["transcript"] * 3)
    team.settings["limits"] = {"idle_minutes": 0.001}
    await team.reconfigure()
    await team.agent_becomes("ann", "hibernating")


async def test_an_agent_that_floods_its_hooks_can_be_stopped(team):
    await team.open()
    record = json.dumps({"event": "PreToolUse", "data": None})
    await team.submit(f"run: yes '{record}' | head -c 4000000 >> $CREWLINE_SPOOL; {HOLE}")
    await team.agent_becomes("ann", "working")
    spool = next((team.places.agents / "ann/run/spool").glob("*.jsonl"))
    await eventually(lambda: spool.stat().st_size > 2**39)
    assert (await team.do(StopAgent("ann"))).activity == "stopped"


async def test_a_run_does_not_outlive_a_change_of_sandbox(team):
    team.settings["sandbox"] = "none"
    await team.open()
    await team.do(StartAgent("cat"))
    await team.agent_becomes("cat", "idle")
    del team.settings["sandbox"]
    await team.reopen()
    await team.do(StartAgent("cat"))
    cat = await team.agent_becomes("cat", "idle")
    assert "bwrap" in [process.name() for process in team.processes(cat)]


async def test_a_login_that_one_agent_lacks_names_that_agent(team):
    del team.integration["env"]
    team.integration["profile"] = "agent"
    await team.open()
    assert "`crewline auth claude-code --agent bob`" in (await team.do(StartAgent("bob"))).detail


async def test_silence_makes_a_working_agent_stuck_and_never_a_waiting_one(team):
    team.settings["limits"] = {"stuck_minutes": 0.005}
    await team.open()
    await team.do(StartGroup("g"))
    await team.do(SendMessage("g", "permit: deploy", ("ann",)))
    await team.agent_becomes("ann", "waiting")
    await team.do(SendMessage("g", "sleep: 1.5", ("bob",)))
    assert "no sign of life" in (await team.agent_becomes("bob", "stuck")).attention
    await team.agent_becomes("bob", "idle")
    assert "deploy" in (await team.agent_becomes("ann", "waiting")).attention
    transitions = [step.activity for step in (await team.do(GetAgent("bob"))).transitions]
    # The answer may show in the transcript, as a sign of life, before its hook fires.
    assert transitions[:4] == ["starting", "idle", "working", "stuck"]


async def test_a_failed_tmux_query_is_not_a_dead_agent(team, monkeypatch):
    await team.open()
    task = await team.submit("run: until [ -e go ]; do sleep 0.02; done")
    await team.agent_becomes("ann", "working")
    failures = []

    async def fail(_, line):
        failures.append(line)
        raise TmuxError("tmux gave no answer")

    with monkeypatch.context() as patch:
        patch.setattr(ControlClient, "run", fail)
        await eventually(lambda: failures)
    (team.places.workspaces / "g/go").touch()
    assert (await team.outcome(task)).state == "done"
    assert (await team.agent("ann")).generation == 1


async def test_progress_and_tokens_show_in_the_status(team):
    await team.open()
    await team.ask('call: report_progress {"summary": "Halfway", "blocker": "No test data"}')
    ann = await team.agent("ann")
    assert (ann.progress.summary, ann.attention) == ("Halfway", "blocked: No test data")

    async def counted():
        return (await team.agent("ann")).usage == Usage(200, 20)

    await eventually(counted)
    await team.do(ReportProgress("ann", "Done", outcome="succeeded"))
    assert (await team.agent("ann")).attention is None


async def test_instructions_compose_in_order_and_a_change_asks_for_a_stop(team):
    for name in ("all", "group", "role", "agent"):
        (team.places.home / f"{name}.md").write_bytes(f"\ufeffFrom {name}.\r\n".encode())
    group = team.settings["groups"]["g"]
    team.settings |= {"instructions": ["all.md"], "roles": {"r": {"instructions": ["role.md"]}}}
    group["instructions"] = ["group.md"]
    group["agents"][0] |= {"role": "r", "instructions": ["agent.md"]}
    await team.open()
    answer = await team.ask("system:")
    order = ["You are an agent", "From all.", "From group.", "From role.", "From agent."]
    assert sorted(order, key=answer.index) == order

    group["agents"][0]["name"] = "Renamed"
    await team.reconfigure(rehearse=True)
    group["instructions"] = []
    with pytest.raises(UserError, match=r"`ann`.*Stop it first"):
        await team.reconfigure(rehearse=True)
    await team.reconfigure()
    assert "stop and start it" in (await team.agent("Renamed")).attention
    await team.do(StopAgent("ann"))
    assert "From group." not in await team.ask("system:")


async def test_a_removed_agent_stops_and_gets_its_session_back_when_it_returns(team):
    await team.open()
    await team.ask("hello")
    ann, agents = await team.agent("ann"), team.settings["groups"]["g"]["agents"]
    declared = agents.pop(0)
    await team.reconfigure()
    with pytest.raises(NotFound):
        await team.agent("ann")
    await eventually(lambda: "ann" not in team.tmux("list-sessions", "-F", "#S"))
    agents.insert(0, declared)
    await team.reconfigure()
    await team.ask("again")
    assert (await team.agent("ann")).session == ann.session


async def test_an_agent_that_is_moved_keeps_nothing_of_its_old_group(team):
    await team.open()
    task = await team.submit("sleep: 60")
    await team.agent_becomes("ann", "working")
    sent = await team.do(SendMessage("g", "for the old group", ("ann",)))
    groups = team.settings["groups"]
    groups["h"] = {"agents": [groups["g"]["agents"].pop(0)]}
    await team.reconfigure()
    assert (await team.outcome(task)).state == "cancelled"
    assert (await team.agent_becomes("ann", "stopped")).group == "h"
    assert "moved" in (await team.event(DeliveryEnded)).recipient.detail
    with pytest.raises(UserError, match="no dead letter"):
        await team.do(ResendMessage("g", sent.number))


async def test_a_read_only_role_cannot_write_the_workspace(team):
    team.settings["roles"] = {"reader": {"policy": {"workspace": "read"}}}
    team.settings["groups"]["g"]["agents"][0]["role"] = "reader"
    await team.open()
    assert "Read-only file system" in await team.ask("run: touch file 2>&1")


async def test_a_profile_seeds_each_home_and_no_agent_can_change_it(team):
    profile = team.places.profiles / "claude-code"
    (profile / ".claude/skills/tidy").mkdir(parents=True)
    (profile / ".claude/skills/tidy/SKILL.md").write_text("Tidy up.")
    mine = {"theme": "dark", "permissions": {"allow": ["Read"]}}
    (profile / ".claude/settings.json").write_text(json.dumps(mine))
    team.integration["env"]["FETCHED"] = {"command": ["echo", "from-a-password-manager"]}
    await team.open()
    answer = await team.ask(f"run: cat ~/.claude/skills/*/*; echo $FETCHED; ls {profile} 2>&1")
    assert "Tidy up.from-a-password-manager" in answer
    assert "No such file" in answer
    assert "from-a-password-manager" in team.runner.secrets()
    seeded = json.loads((team.places.agents / "ann/home/.claude/settings.json").read_text())
    assert (seeded["theme"], seeded["permissions"]["allow"]) == ("dark", ["mcp__crew", "Read"])

    (profile / ".claude/settings.json").write_text("{broken")
    refused = await team.do(StartAgent("bob"))
    assert refused.outcome == "failed"
    assert "settings.json is malformed" in refused.detail
    assert (profile / ".claude/settings.json").read_text() == "{broken"


async def test_links_planted_in_a_home_do_not_lead_the_service_outside(team):
    outside = team.places.home / "precious"
    outside.write_text("untouched")
    await team.open()
    await team.ask(f"run: cd ~/.claude; for f in *.json *.md; do ln -sf {outside} $f; done")
    await team.do(StopAgent("ann"))
    await team.outcome(await team.submit("again"))
    assert outside.read_text() == "untouched"
