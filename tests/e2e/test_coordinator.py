import json

from tests.support.waiting import eventually

PATIENCE = 60


async def test_a_worker_that_finishes_after_a_kill_is_told_of_once(
    unstarted, github, repo, control, standin_agent
):
    crewline = unstarted
    crewline.use_agent(standin_agent)  # The usual log of prompts needs a clone.
    crewline.config["github"]["overview"] = True
    await crewline.start()
    (overview,) = await github.until(lambda: control.live_issues, timeout=PATIENCE)
    opened = "SELECT 1 FROM outbox WHERE key = 'issue:overview' AND number"
    await eventually(lambda: crewline.query(opened), timeout=PATIENCE)
    await repo.commit({"motto": "Measure twice."})
    request = "Read.\nrun: printf '\\a' >/dev/tty; until [ -e go ]; do sleep 0.05; done; cat motto"
    start = {"repository": repo.full_name, "title": "Read the motto", "request": request}
    await overview.comment(f"Please\ncall: start_worker {json.dumps(start)}")
    assert '"started"' in await overview.next_reply(timeout=PATIENCE)
    assert "rang the terminal bell" in await overview.next_reply(timeout=PATIENCE)

    crewline.kill()
    (tracking,) = (issue for issue in control.live_issues if issue is not overview)
    (motto,) = crewline.home.places.workspaces.glob("*/motto")
    motto.with_name("go").touch()
    await crewline.restart()
    assert "Measure twice." in await tracking.next_reply(timeout=PATIENCE)
    assert "> Measure twice." in await overview.next_reply(timeout=PATIENCE)
    assert crewline.query("SELECT count(*) FROM tasks WHERE group_id = 'coordinator'") == [(3,)]
