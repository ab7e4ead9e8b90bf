from dataclasses import replace

import pytest

from crewline.bot.publish import publisher, wording
from crewline.runner.events import (
    AgentChanged,
    GroupPaused,
    LoginRestored,
    PromptOpened,
    SessionLost,
    TaskEnded,
    TaskHeld,
    TaskStarted,
)
from crewline.runner.values import Activity, Cause, Progress, TaskState


def end(bot, task, state, **outcome):
    ended = replace(task, state=state, started_at=0, ended_at=12, **outcome)
    bot.runner.emit(TaskEnded("g", ended), open_tasks=(), last_task=ended)


async def test_a_quick_task_is_answered_once_in_few_writes(bot, github, issue, operator, writer):
    command, task = await bot.ask(issue)
    bot.runner.emit(SessionLost("no-thread", bot.agent))
    bot.runner.emit(TaskStarted("g", task), open_tasks=(task,))
    end(bot, task, TaskState.DONE, result="Ask @writer for agent-secret")
    await command.gets_reaction("rocket")
    await bot.drained()
    await bot.restart()
    await bot.drained()
    assert await issue.next_reply() == "@operator\n\nAsk @\u200bwriter for [redacted]"
    assert (len(github.notified(operator)), github.notified(writer)) == (1, [])
    assert "Done after 12 s: add a flag" in issue.dashboard
    assert [sent.method for sent in github.app_requests("*", "^/repos")] == ["POST"] * 3


async def test_a_backlog_is_drawn_once_and_no_trouble_in_it_is_passed_over(bot, issue):
    command, task = await bot.ask(issue)
    heard = []

    async def follow(event, _):
        heard.append(event)

    bot.publisher.followers.append(follow)
    activities = [Activity.STARTING, Activity.WORKING, Activity.CRASHED, Activity.IDLE]
    changes = [AgentChanged("g", replace(bot.agent, activity=each)) for each in activities]
    for change in changes:
        bot.runner.emit(change)
    end(bot, task, TaskState.DONE, result="Done")
    await command.gets_reaction("rocket")
    assert heard[:-1] == [changes[0], changes[2]]


def test_every_cause_has_its_own_words_and_a_next_step():
    notices = [wording.failed(cause, "otter", "claude-code", "") for cause in Cause]
    assert len({notice.headline for notice in notices}) == len(Cause)
    assert all(notice.next_step and "{" not in notice.next_step for notice in notices)


async def test_a_failure_names_its_cause(bot, issue):
    command, task = await bot.ask(issue)
    end(bot, task, TaskState.FAILED, cause=Cause.WORKSPACE, result="https://a:b@c.d/ refused")
    await command.gets_reaction("confused")
    reply = await issue.next_reply()
    assert "could not be cloned" in reply
    assert "https://[redacted]@c.d/ refused" in reply


@pytest.mark.parametrize(("lines", "folded"), [(3, False), (30, True)])
async def test_long_details_are_folded(bot, issue, lines, folded):
    _, task = await bot.ask(issue)
    end(bot, task, TaskState.FAILED, cause=Cause.CRASH, result="line\n" * lines)
    assert ("```\n\n</details>\n\nIts work" in await issue.next_reply()) == folded


async def test_a_cancelled_task_shows_on_the_dashboard_only(bot, github, issue):
    command, task = await bot.ask(issue)
    end(bot, task, TaskState.CANCELLED)
    assert "Cancelled" in await github.until(lambda: issue.dashboard)
    assert (issue.replies, command.bot_reactions) == ([], [])


async def test_holds_prompts_and_lost_sessions_give_one_notice_each(bot, issue):
    _, task = await bot.ask(issue)
    for _ in range(2):
        bot.runner.emit(TaskHeld("g", task, Cause.LOGIN, ""))
    bot.runner.emit(PromptOpened("g", bot.agent, "Run make?"))
    bot.runner.emit(SessionLost("g", bot.agent))
    bot.runner.emit(LoginRestored("g", "codex"))
    assert "`crewline auth claude-code`" in await issue.next_reply()
    assert "Run make?\n```\n\nAnswer it at the keyboard" in await issue.next_reply()
    assert "started a new one" in await issue.next_reply()
    assert "`codex` was damaged or replaced" in await issue.next_reply()


@pytest.mark.parametrize("has_control", [True, False])
async def test_a_public_thread_gets_no_details(bot, github, control, has_control):
    issue = await github.add_repository("acme/open", private=False).open_issue()
    await bot.repositories.refresh()
    await bot.restart(control_repository=control.full_name if has_control else None)
    command, task = await bot.ask(issue)
    waiting = replace(bot.agent, activity=Activity.WAITING, reason="PRIVATE")
    bot.runner.emit(PromptOpened("g", waiting, "PRIVATE"), agents=(waiting,))
    end(bot, task, TaskState.FAILED, cause=Cause.CRASH, result="PRIVATE")
    await command.gets_reaction("confused")
    await bot.drained()
    assert not any("PRIVATE" in comment.body for comment in issue.comments)
    assert ("control repository" if has_control else "crewline status") in issue.replies[0].body
    forwarded = [["PRIVATE" in r.body for r in each.replies] for each in control.live_issues]
    assert forwarded == ([[True, True]] if has_control else [])


async def test_elapsed_time_is_refreshed_while_a_task_runs(bot, github, issue, monkeypatch):
    monkeypatch.setattr(publisher, "REFRESH_SECONDS", 0.02)
    monkeypatch.setattr("crewline.bot.publish.outbox.PROGRESS_DELAY", 0)
    _, task = await bot.ask(issue)
    running = replace(task, state=TaskState.RUNNING, started_at=bot.now())
    bot.runner.emit(TaskStarted("g", running), open_tasks=(running, replace(task, summary="next")))
    assert "**Up next**\n- next" in await github.until(lambda: issue.dashboard)
    bot.advance(310)
    await github.until(lambda: "**Working** · 5 min" in issue.dashboard)


async def test_progress_shows_on_the_dashboard_and_a_pause_is_told(bot, github, issue, monkeypatch):
    monkeypatch.setattr("crewline.bot.publish.outbox.PROGRESS_DELAY", 0)
    _, task = await bot.ask(issue)
    running = replace(task, state=TaskState.RUNNING, started_at=bot.now())
    progress = Progress("Asking @writer", "testing", None, "No data", None, bot.now())
    agents = (replace(bot.agent, progress=progress),)
    bot.runner.emit(GroupPaused("g", ("a", "b"), 30), open_tasks=(running,), agents=agents)
    assert "gone on answering each other" in await issue.next_reply()
    shown = await github.until(lambda: issue.dashboard)
    assert "**Progress (testing):** Asking @\u200bwriter\n- **Blocked:** No data" in shown
