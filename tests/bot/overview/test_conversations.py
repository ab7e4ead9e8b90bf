"""Dashboards and the overview, on the real runner with the stand-in agent."""

import asyncio
import json
import time

import pytest

from crewline.bot.decisions import watcher as ballot_watcher
from crewline.bot.github import pull_watch
from crewline.bot.overview import issue as overview_issue
from crewline.bot.overview import watcher
from crewline.bot.overview.place import overview_thread
from crewline.bot.overview.rendering import HEARTBEAT_SECONDS
from crewline.bot.publish import outbox
from crewline.runner.hosts import Address
from crewline.runner.network import petitions
from crewline.runner.network.visitors import Visitor
from crewline.runner.places import Places
from crewline.runner.service import end_all_runs, open_runner
from crewline.runner.settings import RunnerSettings
from tests.support.waiting import eventually

SETTINGS = {"overview": True, "writes": {"burst": 500, "per_minute": 500}}


@pytest.fixture
async def live(unstarted_crew, standin_agent, tmp_path, short_path, monkeypatch):
    for name in ("SETTLE", "URGENT", "CALM", "LOOK"):
        monkeypatch.setattr(overview_issue, f"{name}_SECONDS", 0.05)
    monkeypatch.setattr(outbox, "PROGRESS_DELAY", 0.05)
    monkeypatch.setattr(watcher, "AGAIN_SECONDS", 0.05)
    monkeypatch.setattr(pull_watch, "SOONEST_SECONDS", 0.05)
    crew = unstarted_crew
    places = Places(tmp_path / "home", tmp_path / "home/state", short_path)
    places.state.mkdir(parents=True)
    agent = {"command": [str(standin_agent)], "env": {"ANTHROPIC_API_KEY": "stand-in"}}
    services = {"lab": {"command": "sleep 600"}}
    settings = RunnerSettings(integrations={"claude-code": agent}, services=services)
    try:
        async with open_runner(settings, crew.db, places) as crew.runner:
            await crew.start(**SETTINGS)
            yield crew
            await crew.stop()
    finally:
        end_all_runs(places)


async def the_overview(crew):
    thread = await eventually(lambda: overview_thread(crew.db))
    return crew.github.control.issues[thread.number]


async def shows(issue, text):
    await eventually(lambda: text in (issue.dashboard or ""))
    return issue.dashboards[0]


async def tick(text, label, **who):
    await eventually(lambda: f"- [ ] {label}" in text.body)
    await text.edit(text.body.replace(f"- [ ] {label}", f"- [x] {label}"), **who)


async def ticks_run(crew):
    await crew.settled()
    rows = await crew.db.all("SELECT outcome FROM inbox WHERE subject GLOB 'tick:*' ORDER BY id")
    return [row["outcome"] for row in rows]


async def test_a_task_is_followed_stopped_and_retried_from_its_dashboard(live, issue, github):
    progress = {"summary": "Reading", "todos": ["[x] Find it", "Mend it @someone"]}
    await issue.comment(f"/crew go\ncall: report_progress {json.dumps(progress)}\nrun: sleep 600")
    board = await shows(issue, "1 of 2 done\n- ✅ Find it\n- ⬜ Mend it")
    assert "**Branch:** `crew/" in board.text
    assert "@someone" not in board.text
    overview = await the_overview(live)
    await eventually(lambda: "### Working (1)" in overview.body and "Reading" in overview.body)
    await eventually(lambda: overview.pinned)

    await tick(board, "Stop")
    assert f"@{github.operator.login} Stopped." in await issue.next_reply()
    await tick(board, "Retry")
    await shows(issue, "- [ ] Stop")
    await board.delete()
    await shows(issue, "- [ ] Stop")
    assert await ticks_run(live) == ["ran", "ran"]


async def test_a_decision_is_linked_and_tokens_stay_private(live, issue, repo):
    await issue.comment('/crew go\ncall: ask_user {"question": "Which?", "options": ["a", "b"]}')
    asked = await eventually(lambda: [each for each in issue.replies if "Which?" in each.body])
    link = f"#issuecomment-{asked[0].id})"
    await shows(issue, link)
    await shows(issue, "**Tokens:**")
    overview = await the_overview(live)
    await eventually(lambda: overview.body.startswith("### Needs you") and link in overview.body)

    repo.private = False
    await live.bot.repositories.refresh()
    await issue.comment("/crew answer between us")
    await shows(issue, ": Go on with your answer")
    assert "Tokens" not in issue.dashboard and "between us" not in issue.dashboard
    await eventually(lambda: overview.body.startswith("### Nothing needs you"))
    await tick(issue.dashboards[0], "Review the changes")
    await eventually(lambda: any("said: Review the changes" in r.body for r in issue.replies))


async def test_a_tick_counts_once_though_made_while_down_and_written_over(live, github):
    overview = await the_overview(live)
    await eventually(lambda: "- [ ] Stop `lab`" in overview.body)
    await live.stop()
    github.webhooks.send_to(lambda headers, body: github.until(lambda: True))
    before = overview.body
    await tick(overview, "Stop `lab`")
    await overview.edit(before)
    await live.start(webhooks=False, **SETTINGS)
    assert "`lab` is stopped" in await overview.next_reply()

    await live.start(webhooks=False, **SETTINGS)
    await tick(overview, "Start `lab`")
    assert "`lab` is running" in await overview.next_reply()
    await eventually(lambda: "- [ ] Stop `lab`" in overview.body)
    assert await ticks_run(live) == ["ran", "ran"]
    assert len(github.control.issues) == 1


async def test_a_service_that_is_given_up_rings_once(live, github):
    overview = await the_overview(live)
    lost = {"lab": {"command": "true", "folder": "missing"}}
    await live.runner.configure(RunnerSettings(services=lost))
    alarm = await overview.next_reply()
    assert alarm.startswith(f"@{github.operator.login} 🔴 `lab`") and "folder is missing" in alarm
    await live.start(**SETTINGS)
    await overview.comment("/crew service lab logs")
    assert "`lab` has printed nothing" in await overview.next_reply()


async def test_the_overview_shows_a_bad_config_undoes_edits_and_comes_back(live, github):
    overview = await the_overview(live)
    live.bot.config_problem = lambda: "line 3: no such setting"
    await eventually(lambda: "no such setting" in overview.body)
    writer = github.add_user("writer")
    github.control.grants[writer] = "write"
    await tick(overview, "Stop `lab`", by=writer)
    await eventually(lambda: "[x]" not in overview.body)
    assert await ticks_run(live) == ["refused"]

    await overview.delete()
    again = await eventually(lambda: github.control.issues.get(overview.number + 1))
    await eventually(lambda: again.pinned)
    assert await the_overview(live) is again


async def test_a_box_that_an_agent_forged_as_the_app_runs_nothing(live, issue):
    await issue.comment("/crew go\nrun: sleep 600")
    board = await shows(issue, "- [ ] Stop")
    await live.stop()
    await eventually(lambda: not live.github.has_clients)  # A late edit would undo the forgery.
    await board.edit(board.body.replace("/crew stop", "/crew do leak it"), by=board.author)
    await tick(board, "Stop")
    await live.start(**SETTINGS)
    await eventually(lambda: "- [ ] Stop <!-- /crew stop -->" in board.body)
    await tick(board, "Stop")
    assert "Stopped." in await issue.next_reply()
    assert await ticks_run(live) == ["ran"]


async def test_a_pull_request_shows_its_checks(live, repo):
    await repo.commit({"new.txt": "x"}, branch="fix")
    pull = await repo.open_pull("fix")
    await pull.finish_ci("success", name="lint")
    await pull.start_ci()
    await pull.comment("/crew look")
    await shows(pull, "**CI:** 🟡 1 of 2 running")
    await pull.finish_ci("failure")
    await shows(pull, "**CI:** ❌ 1 of 2 failed: tests")


async def test_after_a_quiet_spell_work_shows_promptly(live, issue, monkeypatch):
    overview = await the_overview(live)
    await eventually(lambda: "`lab` running" in overview.body)
    monkeypatch.setattr(overview_issue, "CALM_SECONDS", 600)
    await live.start(**SETTINGS)
    await eventually(lambda: live.bot.boards.overview._shown)
    await issue.comment("/crew go")
    await eventually(lambda: "### Recently done (1)" in overview.body)


async def test_a_quiet_overview_is_rewritten_before_its_next_update_is_due(live, monkeypatch):
    overview = await the_overview(live)
    await eventually(lambda: "`lab` running" in overview.body and overview.pinned)
    before, later = overview.text, time.time() + HEARTBEAT_SECONDS
    monkeypatch.setattr(live.bot.boards.overview, "_clock", lambda: later)
    await eventually(lambda: overview.text != before)
    assert overview.text.partition("Last seen")[0] == before.partition("Last seen")[0]


async def test_without_webhooks_any_comment_brings_a_deleted_dashboard_back(live, issue, github):
    await issue.comment("/crew go\nrun: sleep 600")
    await shows(issue, "- [ ] Stop")
    await issue.comment("/crew stop")
    board = await shows(issue, "- [ ] Retry")
    await live.stop()
    github.webhooks.send_to(lambda headers, body: github.until(lambda: True))
    await live.start(webhooks=False, **SETTINGS)
    # No look that has another cause may be under way, or that one would find it gone.
    live.bot.parts.inbox.own_text_listeners.clear()
    await (await issue.comment("/crew listen")).gets_reaction("rocket")
    looking = live.bot.boards.watcher
    await eventually(lambda: board.node_id in looking._stamps and not looking._doubts)
    await board.delete()
    await issue.comment("Any news?", by=github.stranger)
    await shows(issue, "- [ ] Retry")


async def test_a_services_host_is_decided_on_the_overview(live, operator, monkeypatch):
    monkeypatch.setattr(petitions, "GATHER_SECONDS", 0)
    monkeypatch.setattr(ballot_watcher, "EAGER_SECONDS", 0.05)
    overview = await the_overview(live)
    gate = live.runner._parts.launcher.guard.gate(Visitor("service", service="lab"))
    passing = asyncio.create_task(gate.admit(Address("data.test", 443)))
    [comment] = await eventually(lambda: overview.replies)
    assert comment.text.startswith(f"@{operator.login} `service lab` wants to connect to:")
    await tick(comment, "Allow for this service")
    await passing
    await eventually(lambda: "**Allowed for this service**" in comment.text)

    refused = asyncio.create_task(gate.admit(Address("other.test", 443)))
    await eventually(lambda: len(overview.replies) == 2)
    await overview.comment("/crew deny")
    with pytest.raises(Exception, match="has denied other"):
        await refused
