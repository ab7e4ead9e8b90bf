import pytest

from crewline.runner.commands import CancelTask, OpenGroup, StopGroup, SubmitTask
from crewline.runner.values import Checkout, Identity


async def test_a_request_becomes_a_task(crew, repo, issue, operator):
    comment = await issue.comment("/crew add a --json flag")
    await comment.gets_reaction("eyes")
    assert await crew.requests() == ["add a --json flag"]
    (task,) = crew.runner.submitted
    assert (task.group, task.requester) == (f"widgets-{issue.number}", operator.login)
    operator = repo.hub.operator
    author = Identity(operator.login, f"{operator.id}+{operator.login}@users.noreply.127.0.0.1")
    assert task.checkout == Checkout(str(repo.id), "main", name="acme/widgets", author=author)


async def test_polling_alone_is_enough(unstarted_crew, github, issue):
    await unstarted_crew.start(webhooks=False)
    await issue.comment("/crew one")
    await issue.comment("two")
    await github.until(lambda: unstarted_crew.runner.texts == ["one", "two"])


async def test_a_mention_an_issue_and_a_review_command_too(crew, github, repo):
    await repo.open_issue("Crash", f"@{github.app.slug}, fix it")
    await crew.settled()
    await repo.commit({"a.py": "x\n"}, branch="fix")
    await (await repo.open_pull("fix")).review("/crew mend these")
    assert await crew.requests() == ["fix it", "mend these"]


@pytest.mark.parametrize(
    ("body", "requests"),
    [("/crew mend these", ["mend these"]), ("Two nits", ["Two nits"]), ("", ["one", "two"])],
)
async def test_a_review_with_a_body_is_one_request(crew, repo, body, requests):
    await repo.commit({"a.py": "x\ny\n"}, branch="fix")
    pull = await repo.open_pull("fix")
    await pull.comment("/crew status")
    await crew.settled()
    inline = [{"path": "a.py", "line": n, "body": text} for n, text in ((1, "one"), (2, "two"))]
    await pull.review(body, comments=inline)
    assert sorted(await crew.requests()) == requests


async def test_verbs_answer_in_order(crew, issue):
    await issue.comment("/crew one\n/crew two")
    comment = await issue.comment("/crew cancel\n/crew status\n/crew stop\n/crew cancel\n/crew")
    assert "Cancelled: one" in await issue.next_reply()
    assert "two" in await issue.next_reply()
    assert "No longer open:\n- two" in await issue.next_reply()
    assert "nothing to cancel" in await issue.next_reply()
    assert "/crew do <request>" in await issue.next_reply()
    await comment.gets_reaction("rocket")
    assert comment.bot_reactions == ["eyes", "rocket"]
    assert all(reply.body.startswith("@operator ") for reply in issue.replies)


@pytest.mark.parametrize(
    ("typed", "hint"),
    [
        ("/crew stauts", "Did you mean `/crew status`?"),
        ("/crew do", "Say what"),
        pytest.param("/crew a\n" * 21, "can hold 20 commands", id="too many"),
    ],
)
async def test_a_mistake_gets_a_hint_and_can_be_edited_once(crew, issue, typed, hint):
    comment = await issue.comment(typed)
    assert hint in await issue.next_reply()
    await comment.gets_reaction("confused")
    await comment.edit("/crew do it")
    await crew.settled()
    await comment.edit("/crew do it again")
    await crew.settled()
    await comment.delete()
    assert await crew.requests() == ["it"]


@pytest.mark.parametrize("listening", [False, True])
async def test_a_mistyped_prefix_can_be_corrected(crew, repo, listening):
    issue = await repo.open_issue(labels=["crew"] * listening)
    comment = await issue.comment("/crwe tidy up")
    assert await crew.requests() == []
    await comment.edit("/crew tidy up")
    assert await crew.requests() == ["tidy up"]


async def test_where_plain_comments_count(unstarted_crew, github, repo, control):
    crew, public = unstarted_crew, github.add_repository("acme/open", private=False)
    await crew.start()
    threads = {
        "private": await repo.open_issue(),
        "public": await public.open_issue(),
        "labelled": await public.open_issue(labels=["crew"]),
        "control": await control.open_issue(body="An opening post is no comment."),
    }
    for name, thread in threads.items():
        for body in (f"{name} before", "/crew status", f"{name} after", "@ada your view?"):
            await thread.comment(body)
        await thread.comment("me too", by=github.stranger)
    assert sorted(await crew.requests()) == [
        *("control after", "control before", "labelled after", "labelled before", "private after")
    ]


async def test_a_group_outlasts_a_rename_and_avoids_names_in_use(crew, repo, issue):
    crew.runner.apply(OpenGroup(f"widgets-{issue.number}", "A standing group"))
    await issue.comment("/crew one")
    await crew.settled()
    await repo.rename("gadgets")
    await crew.start()
    await issue.comment("/crew two")
    await crew.settled()
    assert [task.group for task in crew.runner.tasks] == [f"acme-widgets-{issue.number}"] * 2


async def test_the_hourly_cap_is_told_once(unstarted_crew, github, issue):
    crew = unstarted_crew
    await crew.start(tasks_per_thread_hour=2)
    for number in range(4):
        comment = await issue.comment(f"/crew task {number}")
    await comment.gets_reaction("confused")
    await issue.comment("/crew cancel")
    assert "2 tasks within an hour" in await issue.next_reply()
    assert "Cancelled" in await issue.next_reply()
    github.clock.advance(3601)
    await issue.comment("/crew later")
    assert await crew.requests() == ["task 0", "task 1", "later"]


async def test_our_own_fault_is_logged_and_not_shown(crew, issue, monkeypatch, caplog):
    await issue.comment("/crew one")
    await crew.settled()
    monkeypatch.setattr(crew.runner, "_submit", lambda command: {}["inner detail"])
    comment = await issue.comment("/crew two")
    reply = await issue.next_reply()
    await comment.gets_reaction("confused")
    assert "fault of its own" in reply
    assert "inner detail" not in reply
    assert "KeyError: 'inner detail'" in caplog.text


@pytest.mark.parametrize("step", [OpenGroup, SubmitTask])
async def test_a_request_cut_short_runs_once(crew, issue, step):
    crew.runner.stall_after = step
    await issue.comment("/crew help\n/crew one\n/crew two")
    await crew.runner.stalled.wait()
    await issue.next_reply()
    await crew.start()
    await issue.comment("/crew cancel")
    assert "Cancelled: one" in await issue.next_reply()
    assert await crew.requests() == ["one", "two"]


@pytest.mark.parametrize(
    ("verb", "step", "told"),
    [("cancel", CancelTask, "Cancelled: one"), ("stop", StopGroup, "No longer open:\n- one")],
)
async def test_a_replay_spares_a_later_task(crew, issue, verb, step, told):
    crew.runner.stall_after = step
    await issue.comment("/crew one")
    await issue.comment(f"/crew {verb}")
    await crew.runner.stalled.wait()
    crew.runner.apply(SubmitTask(f"widgets-{issue.number}", "from the terminal", "ada"))
    await crew.start()
    assert told in await issue.next_reply()
    assert [task.state for task in crew.runner.tasks] == ["cancelled", "queued"]
