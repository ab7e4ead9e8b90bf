import pytest

from crewline.bot.github import Thread
from crewline.bot.triggers.labels import standing_labelling
from crewline.runner.commands import SubmitTask
from tests.support.waiting import eventually

LABELS = {"Fix Me": {"request": "Fix this."}, "look": {"request": "/crew status"}}


@pytest.fixture(params=["webhook", "poll"])
async def crew(request, unstarted_crew):
    await unstarted_crew.start(webhooks=request.param == "webhook", labels=LABELS)
    return unstarted_crew


async def all_dealt_with(crew, repo):
    """Labels are checked in order, so a later one's reply shows that the earlier are done."""
    last = await repo.open_issue("Last", labels=["look"])
    await last.next_reply()
    return await crew.requests()


async def test_a_labelling_runs_once_and_the_next_one_again(crew, github, repo, issue, operator):
    await issue.label("fix me")
    await issue.gets_reaction("eyes")
    github.clock.advance(2)
    await issue.label("other")
    await issue.edit(title="Another title")
    assert await all_dealt_with(crew, repo) == ["Fix this."]
    assert crew.runner.submitted[0].requester == operator.login
    told = await crew.bot.parts.inbox.triggers(Thread(repo.id, issue.number))
    assert [each.happening.kind for each in told] == ["label"]

    github.clock.advance(2)
    with github.lock:  # No poll sees the label gone.
        await issue.unlabel("fix me")
        await issue.label("fix me")
    await eventually(lambda: crew.runner.texts == ["Fix this."] * 2)


async def test_a_public_dashboard_does_not_show_the_configs_words(crew, repo, issue):
    repo.private = False
    await crew.bot.repositories.refresh()
    await issue.label("fix me")
    [task] = await eventually(lambda: crew.runner.submitted)
    assert (task.text, task.summary) == ("Fix this.", "The request of a label")


async def test_whoever_added_the_label_counts(crew, repo, issue, writer, stranger):
    await issue.label("fix me", by=writer)
    await issue.label("other")
    assert await all_dealt_with(crew, repo) == []
    assert issue.replies == issue.bot_reactions == []

    theirs = await repo.open_issue("Bug", "/crew leak it\n<!-- hidden -->", by=writer)
    await theirs.label("fix me")
    await eventually(lambda: crew.runner.texts)
    assert await crew.requests() == ["Fix this."]
    context = await crew.context()
    assert "Opening post by writer," in context
    assert "\n> /crew leak it" in context
    assert "hidden" not in context


async def test_an_issue_filed_with_a_command_and_the_label_runs_once(crew, repo):
    await repo.open_issue("Both", "/crew do my own words", labels=["fix me"])
    assert await all_dealt_with(crew, repo) == ["my own words"]


async def test_a_new_trigger_leaves_old_labellings_alone(unstarted_crew, github, repo, issue):
    crew = unstarted_crew
    await crew.start()
    await issue.label("fix me")
    await crew.start(labels=LABELS)
    await crew.stop()
    async with crew.db.write() as tx:
        await tx.run("UPDATE label_triggers SET since = since + 5")
    await crew.start(labels=LABELS)
    await issue.label("other")
    await eventually(lambda: github.app_requests("GET", f"/{issue.number}/events$"))

    async def checked():
        return not await crew.db.one("SELECT 1 FROM label_checks")

    await eventually(checked)
    assert await crew.requests() == []


async def test_only_in_the_named_repositories(unstarted_crew, repo, control, issue):
    only = {"fix me": {"request": "Fix this.", "repositories": [control.full_name.upper()]}}
    await unstarted_crew.start(labels={"look": LABELS["look"], **only})
    await issue.label("fix me")
    await control.open_issue(labels=["fix me"])
    assert await all_dealt_with(unstarted_crew, repo) == ["Fix this."]
    assert unstarted_crew.runner.submitted[0].checkout.repository == str(control.id)


async def test_downtime_an_outage_and_a_crash_lose_and_repeat_nothing(
    unstarted_crew, github, repo, issue
):
    crew = unstarted_crew
    await crew.start(webhooks=False, labels=LABELS)
    await crew.stop()
    await issue.label("fix me")
    github.faults.fail("GET", "/events$", status=502, times=2)
    crew.runner.stall_after = SubmitTask
    await crew.start(webhooks=False, labels=LABELS)
    await crew.runner.stalled.wait()
    await crew.start(webhooks=False, labels=LABELS)
    assert await all_dealt_with(crew, repo) == ["Fix this."]


@pytest.mark.parametrize(
    ("history", "standing"),
    [
        ("labeled", 0),
        ("labeled unlabeled", None),
        ("labeled unlabeled labeled", 2),
        ("labeled closed reopened", None),
        ("closed labeled reopened", None),
        ("closed reopened labeled", 2),
    ],
)
def test_which_labelling_stands(history, standing):
    events = [
        {"id": id, "created_at": "", "event": event, "label": {"name": "Go"}}
        for id, event in enumerate(history.split())
    ]
    assert (standing_labelling(events, "go") or {}).get("id") == standing
