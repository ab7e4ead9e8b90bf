from tests.support.waiting import eventually


async def test_a_decision_outlasts_kill_and_is_settled_from_the_cli(crewline, issue):
    await issue.comment("/crew go\npermit: make deploy")
    assert "make deploy" in await issue.next_reply()
    crewline.kill()
    await crewline.restart()
    listed = crewline.run("decisions")
    assert listed.startswith("1. ")
    assert "make deploy" in listed
    assert "Denied." in crewline.run("deny", "1", "--why", "Not today")
    assert (await issue.next_reply()).endswith("denied: Not today")
    asked, _ = issue.replies
    await eventually(lambda: "**Denied** by operator: Not today" in asked.text, timeout=30)
