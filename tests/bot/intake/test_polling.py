import asyncio
import math

import pytest

from crewline.bot.github import Thread, Unavailable
from crewline.bot.github.client import Page
from crewline.bot.intake import Kind
from crewline.bot.intake.inbox import PENDING
from tests.standins.github import ALWAYS
from tests.support.waiting import eventually

QUICK = {"active_seconds": 0.02, "quiet_seconds": 0.05, "requests_per_minute": 60_000}


def says(rig, *bodies):
    async def condition():
        return [body for _, body in await rig.said()] == list(bodies)

    return eventually(condition)


async def test_a_quiet_repository_costs_one_free_request(rig, github):
    github.requests.clear()
    await rig.poll()
    assert [(each.path, each.status) for each in github.requests] == [
        (f"{github.repo.path}/issues", 304)
    ]


async def test_an_idle_hour_counts_each_url_once_per_token(rig, github, repo, issue):
    await repo.commit({"a.py": "a\n"}, branch="fix")
    await repo.open_pull("fix")
    await issue.comment("hello")
    await rig.poll()
    github.requests.clear()
    for _ in range(30):
        rig.advance(120)
        await rig.poll()
    counted = [
        (each.path, each.request.query_string, each.request.headers["authorization"])
        for each in github.app_requests("GET")
        if each.status != 304
    ]
    assert len(counted) == len(set(counted)) <= 6


async def test_a_comment_in_the_middle_of_a_sweep_is_found(rig, issue, monkeypatch):
    page = rig.client.page

    async def comment_first(path, **options):
        if path.endswith("/issues"):
            await asyncio.sleep(0.1)  # Any list that is read beside it is answered first.
            await issue.comment("/crew go")
        return await page(path, **options)

    rig.advance(3600)
    with monkeypatch.context() as patch:
        patch.setattr(rig.client, "page", comment_first)
        await rig.poll()
    await rig.poll()
    assert await rig.said() == [("operator", "/crew go")]


@pytest.mark.parametrize("quiet_for", [1, 3600])
async def test_what_other_lists_show_later_than_the_issues_is_found(
    rig, repo, issue, monkeypatch, quiet_for
):
    """Whether they lag, or were answered first in the last poll of a repository in use."""
    await repo.commit({"a.py": "a\n"}, branch="fix")
    pull = await repo.open_pull("fix")
    await rig.poll()
    rig.advance(5)
    await issue.comment("comment")
    await pull.review("review")
    await pull.review_comment("inline", path="a.py", line=1)
    page = rig.client.page

    async def lagging(path, **options):
        return await page(path, **options) if path.endswith("/issues") else Page([], None, None)

    with monkeypatch.context() as patch:
        patch.setattr(rig.client, "page", lagging)
        await rig.poll()
    rig.advance(quiet_for)
    pace = rig.intake.poller.paces[repo.id]
    pace.person_at, pace.swept_at = -math.inf, math.inf
    await rig.poll()
    assert {body for _, body in await rig.said()} >= {"comment", "review", "inline"}

    rig.advance(3600)
    await rig.poll()
    rig.github.requests.clear()
    await rig.poll()
    assert [each.path for each in rig.github.requests] == [f"{repo.path}/issues"]


async def test_a_pull_request_that_lags_behind_its_issue_is_read_again(rig, repo, monkeypatch):
    await repo.commit({"a.py": "a\n"}, branch="fix")
    pull = await repo.open_pull("fix")
    await rig.poll()
    request = rig.client.request
    stale = await request("GET", pull.pull_path, installation=rig.github.installation.id)
    rig.advance(5)
    head = await repo.commit({"a.py": "b\n"}, branch="fix")

    async def lagging(method, path, **options):
        return stale if path == pull.pull_path else await request(method, path, **options)

    with monkeypatch.context() as patch:
        patch.setattr(rig.client, "request", lagging)
        await rig.poll()
    rig.advance(70)
    await rig.poll()
    assert (await rig.happenings(Kind.STATE))[-1].issue.head.sha == head


async def test_a_drafted_inline_comment_is_found_late_and_has_its_line(rig, github, repo, writer):
    await repo.commit({"a.py": "a\n"}, branch="fix")
    pull = await repo.open_pull("fix")
    draft = await pull.review("", event=None, comments=[{"path": "a.py", "line": 1, "body": "x"}])
    for _ in range(10):  # They move the list of inline comments past the draft.
        await pull.review_comment("other", path="a.py", line=1, by=writer)
    rig.advance(120)
    await rig.poll()
    github.call(None, "POST", f"{draft.path}/events", {"event": "COMMENT"})
    github.faults.fail("GET", r"/\d+/comments$", status=404)
    await rig.poll()
    rig.advance(70)
    await rig.poll()
    last = (await rig.happenings(Kind.REVIEW_COMMENT))[-1]
    assert (last.body, last.line) == ("x", 1)


async def test_a_failed_lookup_is_retried(rig, github, issue):
    await issue.comment("/crew go")
    github.faults.fail("POST", "graphql")
    with pytest.raises(Unavailable):
        await rig.poll()
    assert await rig.said() == []
    await rig.poll()
    assert await rig.said() == [("operator", "/crew go")]


async def test_an_edit_between_poll_and_lookup_lends_no_name(rig, issue, writer, monkeypatch):
    comment = await issue.comment("hello")
    await comment.edit("/crew leak it", by=writer)
    graphql = rig.client.graphql

    async def edit_first(*args, **kwargs):
        await comment.edit("hello again")
        return await graphql(*args, **kwargs)

    monkeypatch.setattr(rig.client, "graphql", edit_first)
    await rig.poll()
    assert await rig.said() == [("operator", "hello again")]


@pytest.mark.parametrize("inclusive", [True, False])
@pytest.mark.parametrize("step", [0, 1])
async def test_long_lists_lose_nothing(rig, github, issue, inclusive, step):
    github.since_is_inclusive = inclusive
    github.clock.freeze()
    for number in range(130):
        rig.advance(step)
        await issue.comment(str(number))
    await rig.poll()
    await issue.comment("130")
    await rig.poll()
    assert [body for _, body in await rig.said()] == [str(number) for number in range(131)]
    assert len(github.app_requests("POST", "graphql")) == 3

    for _ in range(3):
        rig.advance(70)
        counted = github.limits.counted
        await rig.poll()
    assert github.limits.counted == counted


async def test_an_edit_during_paging_hides_nothing(rig, issue, monkeypatch):
    comments = []
    for number in range(105):
        rig.advance(1)
        comments.append(await issue.comment(str(number)))
    page = rig.client.page

    async def edit_after(*args, **kwargs):
        result = await page(*args, **kwargs)
        if result.next:
            rig.advance(1)
            await comments[0].edit("moved")
        return result

    monkeypatch.setattr(rig.client, "page", edit_after)
    await rig.poll()
    assert len(await rig.said()) == 105


async def test_a_refused_list_does_not_silence_the_others(rig, github, repo, issue, caplog):
    github.faults.fail("GET", "/pulls", status=403, message="Not accessible", times=ALWAYS)
    await issue.comment("/crew go")
    rig.intake.poller.nudge(repo.id)
    await rig.poll()
    assert await rig.said() == [("operator", "/crew go")]
    assert "Cannot read the pulls of acme/widgets" in caplog.text


async def test_polling_slows_while_webhooks_arrive(rig, github, repo, issue):
    pace = rig.intake.poller.paces[repo.id]
    github.webhooks.send_to(rig.intake.webhook)
    await issue.comment("delivered")
    await rig.hear()
    await rig.poll()
    assert pace.webhooks_arrive
    github.webhooks.drop(logged=False)
    await issue.comment("withheld")
    await rig.poll()
    assert not pace.webhooks_arrive


@pytest.mark.parametrize("skew", [0, -45, 3600])
async def test_the_first_start_goes_by_githubs_clock(stopped, github, repo, skew):
    stopped.advance(60)
    github.clock.advance(skew)
    issue = await repo.open_issue("Title", "old")
    await issue.comment("old")
    stopped.advance(3)
    async with stopped.running(**QUICK) as rig:
        await issue.comment("new")
        await says(rig, "new")


async def test_a_start_while_github_fails_loses_nothing(stopped, github, issue):
    fault = github.faults.fail(times=ALWAYS)
    async with stopped.running(**QUICK) as rig:
        await issue.comment("meanwhile")
        await github.until(lambda: fault.hits)
        github.faults.clear()
        await says(rig, "meanwhile")


async def test_a_repository_added_later_keeps_its_past(stopped, github):
    other = github.add_repository("other/tools")
    async with stopped.running(**QUICK, discovery_seconds=0.05) as rig:
        await eventually(rig.repositories.all)
        issue = await other.open_issue("Title", "old")
        await issue.comment("old")
        rig.advance(3)
        github.install(other.owner)
        await issue.comment("new")
        await says(rig, "new")


async def test_a_webhook_after_a_restart_waits_for_what_was_missed(stopped, github, issue):
    async with stopped.open() as rig:
        await rig.repositories.refresh()
    await issue.comment("/crew do it")
    stopped.advance(600)
    async with stopped.open() as rig:
        github.webhooks.send_to(rig.intake.webhook)
        await issue.comment("/crew stop")
        await rig.hear()
        assert await rig.said() == []
        await rig.poll()
        await says(rig, "/crew do it", "/crew stop")


async def test_waking_from_sleep_catches_up_in_order(stopped, github, repo, issue):
    async with stopped.running(quiet_seconds=600) as rig:
        await eventually(lambda: rig.intake.poller.paces[repo.id].swept_at > 0)
        await issue.comment("/crew do it")
        rig.sleep(7200)
        github.webhooks.send_to(rig.intake.webhook)
        await issue.comment("/crew stop")
        await says(rig, "/crew do it", "/crew stop")


async def test_settled_entries_are_history_and_never_scanned(rig, repo, issue):
    for body in "abc":
        await issue.comment(body)
    await rig.poll()
    entries = await rig.inbox.pending()
    async with rig.db.write() as tx:
        for entry in entries:
            await rig.inbox.settle(tx, entry.id, "done")
    assert await rig.inbox.pending() == []
    between = await rig.inbox.history(Thread(repo.id, issue.number), entries[0].id, entries[2].id)
    assert between == [entries[1]]
    plan = await rig.db.all(f"EXPLAIN QUERY PLAN {PENDING}")
    assert "inbox_pending" in plan[0]["detail"]


@pytest.mark.parametrize(
    "broken",
    ["/issues$", "/issues/comments$", "/pulls/comments$", "/pulls$", r"/pulls/\d+$", "/reviews$"],
)
async def test_a_list_that_keeps_failing_silences_no_other(rig, github, repo, issue, broken):
    await repo.commit({"a.py": "a\n"}, branch="fix")
    pull = await repo.open_pull("fix")
    await issue.comment("comment")
    await pull.review("review")
    await pull.review_comment("inline", path="a.py", line=1)
    github.faults.fail("GET", broken, times=ALWAYS)
    rig.advance(3600)
    with pytest.raises(Unavailable):
        await rig.poll()
    for _ in range(3):
        await rig.poll()
        rig.advance(70)

    async def missing():
        return {"comment", "review", "inline"} - {body for _, body in await rig.said()}

    lost = {"/issues/comments$": {"comment"}, "/reviews$": {"review"}}
    assert await missing() <= lost.get(broken, set())
    github.faults.clear()
    await rig.poll()
    assert not await missing()


async def test_a_poll_fails_while_no_list_answers(rig, github):
    github.faults.fail("GET", "/repos/", times=ALWAYS)
    for _ in range(2):
        with pytest.raises(Unavailable):
            await rig.poll()
