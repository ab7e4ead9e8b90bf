from dataclasses import replace

import pytest

from crewline.bot.publish.pull_values import CheckRun, Failed, InlineComment, Landed
from tests.support.waiting import eventually


async def add(bot, name, *arguments, **options):
    async with bot.db.write() as tx:
        await getattr(bot.outbox, name)(tx, *arguments, **options)


async def outcome(bot, key):
    await bot.drained()
    return await bot.outbox.outcome(key)


@pytest.mark.parametrize("mishap", ["502", "crash"])
async def test_what_landed_unanswered_is_found_and_not_made_again(bot, github, repo, mishap):
    head = await repo.commit({"a.py": "x = 1\ny = 2\n"}, branch="crew/größe#1")

    async def lose_the_answer(path, name, *arguments):
        if mishap == "502":
            github.faults.fail("POST", path, status=502, stored=True)
        else:
            github.faults.hang("POST", path, stored=True)
        before = len(github.texts) + len(repo.check_runs)
        await add(bot, name, *arguments)
        await github.until(lambda: len(github.texts) + len(repo.check_runs) > before)
        if mishap == "crash":
            await bot.restart()
        await add(bot, name, *arguments)
        landed = await outcome(bot, arguments[1])
        assert len(github.app_requests("POST", path)) == 1
        return landed

    opened = await lose_the_answer(
        "/pulls$", "pull", repo.id, "p", "crew/größe#1", "main", "T", "B"
    )
    (pull,) = repo.pulls
    assert opened == Landed(1, pull.pull.id, pull.node_id, pull.html_url)
    thread = bot.thread(pull)

    notes = [
        InlineComment("a.py", 2, "Both", start_line=1),
        InlineComment("a.py", 1, "One", start_line=1),
    ]
    reviewed = await lose_the_answer("/reviews$", "review", thread, "r", head, "", notes)
    assert [review.id for review in pull.reviews] == [reviewed.id]
    assert [(c.start_line, c.line) for c in pull.review_comments] == [(1, 2), (None, 1)]

    run = CheckRun("Review", head, "Reading", "…")
    checked = await lose_the_answer("/check-runs$", "check_run", thread, "c", run)
    await add(
        bot, "check_run", thread, "c", replace(run, conclusion="neutral", summary="é" * 40_000)
    )
    assert await outcome(bot, "c") == checked
    (shown,) = pull.check_runs
    assert (shown.id, shown.conclusion) == (checked.id, "neutral")
    assert shown.output["summary"].endswith("too long for GitHub.*")
    writes = github.app_requests("POST", "^/repos/") + github.app_requests("PATCH")
    assert len(await bot.db.all("SELECT 1 FROM outbox_history")) == len(writes)


async def test_a_pull_request_is_changed_in_order_and_refusals_are_told(bot, github, repo, writer):
    head = await repo.commit({"a.py": "x = 1\n"}, branch="fix")
    await add(bot, "pull", repo.id, "first", "fix", "main", "T" * 300, "word " * 20_000, True)
    first = await bot.outbox.outcome("first")
    await add(bot, "pull", repo.id, "second", "fix", "main", "Again", "")
    assert await outcome(bot, "second") == first
    (pull,) = repo.pulls
    assert pull.pull.draft
    thread = bot.thread(pull)

    github.faults.fail("PATCH", "/pulls/1$", status=502)
    await add(bot, "edit_pull", thread, "old", title="Mended", body="Failing")
    await add(bot, "edit_pull", thread, "new", body="Passing")
    await add(bot, "set_draft", thread, "ready", False)
    note = await pull.review_comment("Why?", path="a.py", line=1, by=writer)
    await add(bot, "resolve_thread", thread, "resolve", note.thread_id)
    await bot.drained()
    assert (pull.title, pull.text, pull.pull.draft) == ("Mended", "Passing", False)
    assert note.resolved_by is github.bot

    await add(bot, "review", thread, "astray", head, "Hm", [InlineComment("a.py", 9, "Here")])
    await add(bot, "review", thread, "own", head, "Fine", event="APPROVE")
    await add(bot, "resolve_thread", thread, "gone", "PRRT_kwDO1")
    await add(bot, "pull", repo.id, "nowhere", "missing", "main", "T", "B")
    await bot.say(pull, "Still heard")
    failures = [await outcome(bot, key) for key in ("astray", "own", "gone", "nowhere")]
    assert [each.status for each in failures] == [422, 422, 404, 422]
    assert "Line could not be resolved" in failures[0].message
    assert (await outcome(bot, "Still heard")).url == pull.comments[-1].html_url

    del github.installation.permissions["checks"]
    github.expire_tokens()
    await add(bot, "check_run", thread, "denied", CheckRun("Review", head, "T", "S"))
    denied = await outcome(bot, "denied")
    assert isinstance(denied, Failed)
    assert (denied.status, "checks=write" in denied.message) == (403, True)


async def test_a_pull_request_that_was_closed_meanwhile_is_not_opened_again(bot, github, repo):
    await repo.commit({"a.py": "x"}, branch="fix")
    github.faults.hang("POST", "/pulls$", stored=True)
    await add(bot, "pull", repo.id, "p", "fix", "main", "T", "B")
    (pull,) = await eventually(lambda: repo.pulls)
    await pull.close()
    await bot.restart()
    assert (await outcome(bot, "p")).number == pull.number
    assert repo.pulls == [pull]
