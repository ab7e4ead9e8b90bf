"""A thread's agents and workspace, changed from comments and the keyboard, in the sandbox."""

from .traces import ask, lead, workspace


async def test_a_crew_and_its_work_outlast_a_kill(unstarted, issue, standin_agent):
    crewline = unstarted
    crewline.use_agent(standin_agent)  # With no log of prompts, which needs a writable clone.
    crewline.config["roles"] = {"reviewer": {"policy": {"workspace": "read"}}}
    await crewline.start()
    await ask(issue, "write\nrun: echo begun > draft")
    first = lead(crewline)
    group, draft = first["group"], workspace(crewline) / "draft"
    assert "+begun" in crewline.run("group", "diff", group)
    crewline.run("group", "join", group, "reviewer")

    await crewline.restart()
    assert "back to before: write" in crewline.run("group", "undo", group)
    assert not draft.exists()
    await issue.comment("/crew tell reviewer try\nrun: touch draft 2>&1")
    assert "Read-only file system" in await issue.next_reply()

    crewline.run("group", "leave", group, "reviewer")
    crewline.run("group", "use", group, "claude-code/small")
    assert lead(crewline)["id"] != first["id"]
    restore = "git restore --source refs/crewline/undone/1 .; cat draft"
    assert (await ask(issue, f"get it back\nrun: {restore}")).endswith("begun")
