from tests.support.waiting import eventually


async def test_decisions_outlast_kill_and_are_settled_from_the_cli(crewline, issue):
    await issue.comment("/crew go\npermit: make deploy\npermit: make test\nask: Which hue?")
    assert "make deploy" in await issue.next_reply()
    crewline.kill()
    await crewline.restart()
    listed = crewline.run("decisions")
    assert listed.startswith("1. ")
    assert "make deploy" in listed
    assert "Denied." in crewline.run("deny", "1", "--why", "Not today")
    assert "make test" in await issue.next_reply()
    crewline.run("allow", "2")
    assert "Which hue?" in await issue.next_reply()
    crewline.run("answer", "3", "dark", "teal")
    assert (await issue.next_reply()).endswith("denied: Not today\n\nallowed\n\ndark teal")
    first, *others = issue.replies
    assert len(others) == 3
    await eventually(lambda: "**Denied** by operator: Not today" in first.text, timeout=30)
