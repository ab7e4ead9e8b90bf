import pytest

from crewline.bot.github import Thread, pull_watch
from crewline.bot.github.ci import failing_part
from crewline.bot.publish.pull_values import CheckRun
from tests.support.waiting import eventually


def test_a_log_is_cut_to_the_step_that_failed():
    lines = [
        *("##[group]Run setup", "##[endgroup]", "installing"),
        *("##[group]Run pytest", "##[endgroup]", "\x1b[31mFAILED\x1b[0m a", "##[error]a.py:1"),
        *("1 failed", "##[error]Process completed with exit code 1.", "Post job cleanup."),
        *("##[group]Run upload", "##[error]No report to upload"),
    ]
    log = "\ufeff" + "".join(f"2027-01-02T10:00:00.1234567Z {line}\r\n" for line in lines)
    assert failing_part(log, 1000).splitlines() == [
        *("Run pytest", "FAILED a", "##[error]a.py:1", "1 failed"),
        "##[error]Process completed with exit code 1.",
    ]
    short = failing_part(log, 60)
    assert (len(short), short[:10], short[-12:]) == (60, "Run pytest", "exit code 1.")
    assert failing_part("killed\n", 100) == "killed"


@pytest.mark.parametrize("webhooks", [True, False])
async def test_the_watcher_follows_a_pull_request_to_its_merge(
    unstarted_crew, github, repo, monkeypatch, webhooks
):
    monkeypatch.setattr(pull_watch, "SOONEST_SECONDS", 0.01)
    monkeypatch.setattr(pull_watch, "LIVELY_SECONDS", 600 if webhooks else 0.03)
    await unstarted_crew.start(webhooks=webhooks)
    parts = unstarted_crew.bot.parts
    await repo.commit({"widgets.py": "mine\n"}, branch="fix")
    pull = await repo.open_pull("fix", draft=True)
    thread, told, faults = Thread(repo.id, pull.number), [], [OSError()]

    async def listen(change):
        if faults:
            raise faults.pop()
        told.append(change)

    async def hears(condition):
        return await eventually(lambda: told and condition(told[-1]) and told[-1])

    with parts.pull_watch.listening(listen):
        parts.pull_watch.watch(thread)
        await hears(lambda now: now.pull.mergeable and now.ci.state is None)
        assert told[0].before is None

        own = {"name": "Review", "head_sha": pull.pull.head_sha, "conclusion": "failure"}
        github.call(github.bot, "POST", f"{repo.path}/check-runs", own)
        await pull.set_status("pending")
        job = await pull.finish_ci("failure", "FAILED test_größe")
        await hears(lambda now: now.ci.failed and now.ci.state == "pending")
        await pull.set_status("error", "Out of disk")
        build, tests = (await hears(lambda now: now.ci.state == "failed")).ci.checks
        assert await parts.pulls.failure(thread, build) == "Out of disk"
        log = await parts.pulls.failure(thread, tests)
        assert log.splitlines()[:3] == ["Run make tests", "make tests", "FAILED test_größe"]
        job.log = None
        assert "Its log cannot be read" in await parts.pulls.failure(thread, tests)

        if not webhooks:
            seen, count = len(github.requests), len(told)

            def statuses():
                looks = github.requests[seen:]
                ours = [r for r in looks if "/commits/" in r.path or r.path == pull.pull_path]
                return [look.status for look in ours if look.status]

            # The look that told of the change may have read one of its lists before it.
            await eventually(lambda: statuses()[-9:] == [304] * 9)
            assert statuses().count(200) <= 3 and len(told) == count

        await repo.commit({"widgets.py": "theirs\n"}, branch="rival")
        await (await repo.open_pull("rival")).merge("squash")
        await hears(lambda now: now.pull.mergeable is False)
        head = await repo.force_push({"new.py": "mine\n"}, branch="fix")
        await pull.mark_ready()
        await hears(lambda now: now.ci.commit == head and not now.pull.draft)
        await pull.merge()
        last = await hears(lambda now: now.pull.state == "merged")
        assert (last.before.pull.state, last.pull.merged_by.login) == ("open", "operator")
        await eventually(lambda: not parts.pull_watch._watched)


async def test_review_threads_and_the_rerun_button(crew, github, repo, writer, stranger):
    parts = crew.bot.parts
    fork = await repo.fork(by=stranger)
    await fork.commit({"a.py": "a\nb\nc\n"}, branch="fix", by=stranger)
    pull = await repo.open_pull("fix", source=fork, by=stranger)
    thread = Thread(repo.id, pull.number)
    mended = await pull.review_comment("Mend", path="a.py", line=1, by=github.bot)
    moved = await pull.review_comment("Hm", path="a.py", line=3, by=stranger)
    for number in range(11):
        await moved.reply(str(number), by=writer)
    await moved.edit("Hm!", by=writer)
    await mended.react("-1", by=writer)
    await mended.resolve(by=github.bot)
    head = await pull.push({"a.py": "A\nAA\nb\nc\n"})

    first, second = await parts.pulls.review_threads(thread)
    assert (first.is_outdated, first.line, first.original_line) == (True, None, 1)
    assert first.resolved_by == first.remarks[0].author
    assert first.resolved_by.login == github.bot.login
    assert [user.id for user in first.remarks[0].disliked_by] == [writer.id]
    assert (second.line, second.is_resolved, len(second.remarks)) == (4, False, 12)
    assert (second.remarks[0].author.id, second.remarks[0].writer.id) == (stranger.id, writer.id)

    # A new start of a workflow replaces its last. A namesake in another workflow stands.
    await pull.finish_ci("failure")
    namesake = await pull.finish_ci("failure", workflow="Docs")
    passed = await pull.finish_ci("success", anew=True)
    assert [each.id for each in (await parts.pulls.ci(thread, head)).checks] == [
        namesake.id,
        passed.id,
    ]

    run = CheckRun("Review", head, "Clean", "Nothing", "success", rerun="/crew look again")
    async with crew.db.write() as tx:
        await parts.publisher.outbox.check_run(tx, thread, "review", run)
    await parts.publisher.outbox.outcome("review")
    await pull.check_runs[0].rerun("rerun", by=writer)
    assert await crew.requests() == []
    github.clock.advance(2)
    github.webhooks.double()
    await pull.check_runs[0].rerun("rerun")
    assert await crew.requests() == ["look again"]
    await pull.check_runs[0].rerun("all")
    assert await crew.requests() == ["look again"] * 2

    offered = await parts.pulls.get(thread)
    assert (offered.is_from_fork, offered.maintainer_can_modify) == (True, True)
    await fork.delete()
    orphan = await parts.pulls.get(thread)
    assert (orphan.state, orphan.head.clone_url, orphan.head.commit) == ("closed", None, head)
