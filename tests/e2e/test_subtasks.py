"""A subtask across `kill -9`, seen from the thread and the keyboard."""

import re

from tests.runner.subtasks.requests import call, create
from tests.support.waiting import eventually

from .traces import task_states


async def test_a_subtask_asks_on_the_thread_and_outlasts_a_kill(unstarted, issue):
    crewline = unstarted
    await crewline.start()
    child = create(
        "Count @everyone",
        "permit: count them",
        "run: printf '\\377\\0' >count.bin; echo 3 >count.txt",
        call("read_thread"),
        call("post_reply", text="From the child"),
        call("complete_subtask", result="Three", evidence=["count.bin"]),
    )
    comment = await issue.comment(f"/crew split it up\n{child}")
    assert "count them" in await issue.next_reply()
    await eventually(lambda: "Subtasks" in (issue.dashboard or ""), timeout=30)
    await eventually(lambda: "Decision 1" in issue.dashboard, timeout=30)
    assert "**Subtasks** · 0 of 1 ended\n- 🔵 Count" in issue.dashboard
    assert "@everyone" not in issue.dashboard
    assert re.search(r"subtask 2 of 1 +running", crewline.run("status"))

    crewline.kill()
    await crewline.restart()
    await issue.comment("/crew allow")
    await comment.gets_reaction("rocket")
    assert task_states(crewline) == ["done", "done"]
    trail = crewline.run("logs", "--trace", f"comment:{issue.repo.id}:{comment.id}")
    assert all(f"{step} " in trail for step in ("Task 2 is", "Decision 1", "Task 2 ended:"))
    [(result,)] = crewline.query("SELECT result FROM tasks WHERE id = 1")
    assert "> Three" in result
    assert not crewline.query("SELECT 1 FROM outbox WHERE body = 'From the child'")
    assert " done " in crewline.run("subtask", "cancel", "2"), "it is too late for that"
    shown = crewline.run("subtask", "show", "2")
    assert "File: count.bin (2 bytes)" in shown
    assert crewline.run("subtask", "file", "2", "changes.patch").endswith("\n+3\n")
    assert '"/wA="' in crewline.run("subtask", "file", "2", "count.bin", "--json")
