"""However a comment arrives, and whatever GitHub does with the answer, it is answered once."""

from tests.standins.github import ALWAYS

from .traces import ask, prompts, task_states


async def test_webhook_deliveries_log_and_poll_make_one_task(unstarted, github, issue):
    crewline = unstarted
    often = {"active_seconds": 0.2, "quiet_seconds": 0.2, "discovery_seconds": 0.2}
    crewline.config["github"]["polling"] = often
    await crewline.start()

    def answered(path):
        return [each for each in github.app_requests("GET", path) if each.status == 200]

    await github.until(lambda: answered("/issues/comments$"))
    polls_before = len(answered("/issues/comments$"))
    github.webhooks.drop()
    comment = await issue.comment("/crew count to three")
    delivery = github.webhooks.deliveries[-1]
    await github.until(lambda: answered(f"/app/hook/deliveries/{delivery.id}$"))
    await github.until(lambda: len(answered("/issues/comments$")) > polls_before)
    github.webhooks.redeliver(delivery)
    assert "count to three" in await issue.next_reply()
    await comment.gets_reaction("rocket")

    await crewline.restart()
    github.webhooks.redeliver(delivery)
    await github.webhooks.settled()
    statuses = [d.status_code for d in github.webhooks.deliveries if d.guid == delivery.guid]
    assert statuses == [502, 202, 202]
    assert "You said: what next" in await ask(issue, "what next")
    assert task_states(crewline) == ["done", "done"]
    assert len(prompts(crewline)) == len(issue.replies) == 2


async def test_faults_at_github_and_a_stop_lose_nothing_and_repeat_nothing(
    unstarted, github, issue
):
    unstarted.config["github"]["writes"] = {"burst": 80}
    await unstarted.start()
    # Only replies are to meet the faults, so the dashboard must be there already.
    await ask(issue, "begin")
    await github.until(lambda: issue.dashboard)
    troubles = {
        "502 after storing": lambda: github.faults.fail("POST", "/comments$", stored=True),
        "silence after storing": lambda: github.faults.hang("POST", "/comments$", seconds=0.1),
        "403": lambda: github.faults.fail("POST", "/comments$", status=403, retry_after=1),
        "429": lambda: github.faults.fail("POST", "/comments$", status=429, retry_after=1),
    }
    for name, trouble in troubles.items():
        fault = trouble()
        assert f"You said: {name}" in await ask(issue, name)
        assert fault.hits == 1
    github.expire_tokens()
    assert "You said: old token" in await ask(issue, "old token")
    assert len(issue.replies) == len(troubles) + 2

    another = await github.repo.open_issue()
    await comments_made_while_the_service_was_down_are_answered_in_order(unstarted, another)


async def comments_made_while_the_service_was_down_are_answered_in_order(crewline, issue):
    crewline.run("stop")
    for word in ("one", "two"):
        await issue.comment(f"/crew {word}")
    await crewline.restart()
    await issue.comment("/crew three")
    for word in ("one", "two", "three"):
        assert f"You said: {word}" in await issue.next_reply()


async def test_polling_finds_what_no_webhook_and_no_log_tells_of(unstarted, github, issue):
    unstarted.config["github"]["polling"] = {"quiet_seconds": 0.2}
    github.webhooks.drop(times=ALWAYS, logged=False)
    await unstarted.start()
    assert "You said: hello" in await ask(issue, "hello")
