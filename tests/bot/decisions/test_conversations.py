import json

import pytest

from crewline.runner.decisions.commands import ListDecisions
from tests.support.waiting import eventually


async def asked(issue, request=None):
    """The comment that puts the next decision."""
    if request:
        await issue.comment(request)
    text = await issue.next_reply()
    return next(reply for reply in reversed(issue.replies) if reply.text == text)


async def tick(comment, label, by=None):
    assert f"- [ ] {label}\n" in comment.body
    await comment.edit(comment.body.replace(f"- [ ] {label}\n", f"- [x] {label}\n"), by=by)


async def comes_to_say(comment, text):
    await eventually(lambda: text in comment.text, timeout=30)


async def test_each_way_to_settle_a_permission(crew, issue, github, operator):
    steps = "".join(f"\npermit: step {name}" for name in ("a", "b", "c", "d", "d", "d --force"))
    first = await asked(issue, f"/crew go{steps}")
    assert first.text.startswith(f"@{operator.login}")
    assert "```\nstep a\n```" in first.text
    await first.react("+1", by=github.stranger)
    await tick(first, "Always allow this here", by=github.writer)
    await first.react("-1")
    await comes_to_say(first, f"**Denied** by {operator.login}.")
    assert "[ ]" not in first.text

    second = await asked(issue)
    await issue.comment("/crew allow 1")
    assert f"already denied by {operator.login}" in await issue.next_reply()
    await issue.comment("/crew deny not on a Friday")
    await comes_to_say(second, "not on a Friday")

    await (await asked(issue)).react("+1")
    always = await asked(issue)
    await tick(always, "Always allow this here")
    await comes_to_say(always, "**Always allowed here**")
    assert "step d --force" in (await asked(issue)).text
    await issue.comment("/crew allow")
    assert (await issue.next_reply()).split("\n\n")[-6:] == [
        "denied: The user did not allow this.",
        "denied: not on a Friday",
        *["allowed"] * 4,
    ]


@pytest.mark.parametrize("in_mid_post", [False, True])
async def test_a_tick_while_the_service_is_down_counts_for_whoever_made_it(
    crew, issue, github, in_mid_post
):
    if in_mid_post:
        github.faults.hang("POST", "/comments$", stored=True)
    comment = await asked(issue, "/crew go\npermit: deploy")
    await crew.stop()
    await crew.pool.close()
    github.webhooks.send_to(None)
    await tick(comment, "Deny", by=github.writer)
    await tick(comment, "Allow")
    crew.runner = (await crew.pool.open()).runner
    await crew.start(webhooks=False)
    assert (await issue.next_reply()).endswith("\n\nallowed")
    await comes_to_say(comment, "**Allowed**")


async def test_words_that_were_not_meant_for_it_grant_nothing(crew, issue, github):
    old = await issue.comment("Looks fine.")
    comment = await asked(issue, "/crew go\npermit: rm -rf data")
    await comment.delete(by=github.writer)
    comment = await asked(issue)
    await old.edit("/crew allow")
    assert "nothing to allow" in await issue.next_reply()
    await issue.comment("yes, allow")
    await comment.edit(comment.body.replace("rm -rf data", "ls"), by=github.writer)
    await comment.react("+1")
    await comes_to_say(comment, "Someone edited this comment")
    assert "rm -rf data" in comment.text
    await crew.settled()
    assert await crew.runner.execute(ListDecisions())
    await issue.comment("/crew stop")
    await comes_to_say(comment, "**Withdrawn.**")


async def test_questions(crew, issue):
    native = await asked(issue, "/crew go\nask: Which hue?")
    await issue.comment("Teal, please")
    assert (await issue.next_reply()).endswith("\n\nTeal, please")
    await comes_to_say(native, "Teal, please")

    question = json.dumps({"question": "Which way, @all?", "options": ["Left", "Up", "Right"]})
    comment = await asked(issue, f"/crew go\ncall: ask_user {question}")
    assert "End your turn" in await issue.next_reply()
    assert "@all" not in comment.text.replace("`@all`", "")
    await tick(comment, "Up")
    assert (await issue.next_reply()).endswith("\n\nUp")


async def test_a_plan_is_read_only_until_it_is_approved(crew, issue):
    plan = await asked(issue, "/crew plan a file\nrun: touch early")
    assert "Read-only file system" in plan.text
    await issue.comment("/crew deny be brief\nrun: touch early")
    plan = await asked(issue)
    assert "be brief" in plan.text
    assert not list(crew.pool.places.workspaces.glob("*/early"))
    await plan.react("+1")
    assert "approved your plan" in await issue.next_reply()
    await comes_to_say(plan, "**Approved**")
    await issue.comment("/crew go\nrun: touch late")
    await issue.next_reply()
    assert list(crew.pool.places.workspaces.glob("*/late"))


async def test_a_public_thread_shows_nothing_of_it(crew, github):
    public = github.add_repository("acme/open", private=False)
    await crew.start()
    await eventually(lambda: crew.bot.repositories.get(public.id))
    issue = await public.open_issue()
    pointer = await asked(issue, "/crew go\npermit: hush")
    assert "control repository" in pointer.text
    [notices] = await eventually(lambda: list(github.control.issues.values()))
    assert "hush" in (await asked(notices)).text
    await notices.comment("/crew deny between us")
    await comes_to_say(pointer, "Decision 1 was denied.")
    assert "hush" not in pointer.text
