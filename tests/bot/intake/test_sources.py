"""Each source gives the same inbox."""

from crewline.bot.intake import Kind
from tests.standins.github import ALWAYS


async def test_every_kind_of_text_arrives_in_order(rig, sync, repo):
    issue = await repo.open_issue("Title", "issue")
    await repo.commit({"a.py": "a\n"}, branch="fix")
    pull = await repo.open_pull("fix")
    for step in (
        lambda: pull.review_comment("inline", path="a.py", line=1),
        lambda: issue.comment("comment"),
        lambda: pull.review("/crew fix these"),
    ):
        rig.advance(2)
        await step()
    await sync()
    wanted = ["issue", "inline", "comment", "/crew fix these"]
    found = [each for each in await rig.happenings() if each.body in wanted]
    assert [each.body for each in found] == wanted
    assert [each.kind for each in found] == ["issue", "review_comment", "comment", "review"]
    assert {each.actor.login for each in found} == {"operator"}
    assert (found[1].path, found[1].line, found[1].issue.is_pull) == ("a.py", 1, True)


async def test_an_edit_belongs_to_its_editor(rig, sync, issue, writer):
    comment = await issue.comment("/crwe review")
    await sync()
    await comment.edit("/crew review", by=writer)
    await sync()
    assert await rig.said() == [("operator", "/crwe review"), ("writer", "/crew review")]
    assert [each.edited for each in await rig.happenings()] == [False, True]


async def test_touching_an_issue_does_not_renew_its_body(rig, sync, repo, issue, stranger):
    theirs = await repo.open_issue("Title", "/crew leak it", by=stranger)
    for thread in (theirs, issue):
        await thread.edit(title="Better")
        await thread.label("crew")
        await sync()
        await thread.close()
        await sync()
    assert await rig.said() == [("stranger", "/crew leak it")]
    last = (await rig.happenings(Kind.STATE))[-1]
    assert (last.issue.open, last.issue.labels, last.body) == (False, ("crew",), "")


async def test_an_edit_of_text_older_than_the_first_start_is_ignored(rig, sync, issue):
    await issue.edit("/crew do it")
    await sync()
    assert await rig.said() == []


async def test_a_push_moves_the_head(rig, sync, repo):
    first = await repo.commit({"a.py": "a\n"}, branch="fix")
    await repo.open_pull("fix")
    await sync()
    rig.advance(2)
    second = await repo.commit({"a.py": "b\n"}, branch="fix")
    await sync()
    assert [each.issue.head.sha for each in await rig.happenings(Kind.STATE)] == [first, second]


async def test_bots_command_nothing_and_cost_no_lookup(rig, sync, github, issue):
    own = github.bot
    other = github.add_app("Other", github.organization)
    github.install(github.organization)
    github.apps.reverse()
    dashboard = await issue.comment("/crew review", by=own)
    await dashboard.edit("/crew stop", by=own)
    await issue.comment("/crew hello", by=other.bot)
    await sync()
    assert await rig.said() == [(None, "/crew hello")]
    assert not github.app_requests("POST", "graphql")
    assert rig.intake.poller.paces[github.repo.id].person_at < 0


async def test_all_sources_make_one_entry_across_a_restart(stopped, github, issue):
    async with stopped.open() as rig:
        await rig.repositories.refresh()
        github.webhooks.send_to(rig.intake.webhook)
        github.webhooks.double()
        await issue.comment("/crew review\r\nthanks")
        await rig.hear()
    async with stopped.open() as rig:
        await rig.intake.receiver.recover()
        await rig.poll()
        assert github.app_requests("GET", r"/deliveries/\d")
        assert await rig.said() == [("operator", "/crew review\r\nthanks")]


async def test_a_late_delivery_adds_nothing(rig, github, issue):
    github.webhooks.send_to(rig.intake.webhook)
    github.webhooks.hold()
    comment = await issue.comment("/crew one")
    rig.advance(2)
    await comment.edit("/crew two")
    await rig.poll()
    github.webhooks.release()
    await rig.hear()
    assert await rig.said() == [("operator", "/crew two")]


async def test_only_missed_payloads_are_fetched_and_only_once(rig, github, issue):
    github.webhooks.send_to(rig.intake.webhook)
    await issue.comment("delivered")
    github.webhooks.drop()
    await issue.comment("dropped")
    await rig.hear()
    for _ in range(2):
        await rig.intake.receiver.recover()
    assert [body for _, body in await rig.said()] == ["delivered", "dropped"]
    assert len(github.app_requests("GET", r"/deliveries/\d")) == 1


async def test_the_log_does_not_replay_a_deleted_command(rig, github, issue):
    github.webhooks.send_to(None)
    github.webhooks.drop(times=ALWAYS)
    await (await issue.comment("/crew fix it")).delete()
    await rig.intake.receiver.recover()
    assert await rig.said() == []
    assert [each.deleted for each in await rig.happenings(Kind.DELETED)] == [Kind.COMMENT]


async def test_with_no_hook_the_log_is_not_read(rig, github):
    await rig.intake.receiver.recover()
    assert not github.app_requests("GET", "/deliveries")
