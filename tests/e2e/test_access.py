"""Who may command the bot, and what an agent can see."""

import shlex
import subprocess

import pytest

from .traces import ask, task_states


@pytest.mark.parametrize("transport", ["webhook", "poll"])
async def test_only_an_operator_commands(unstarted, github, repo, issue, writer, stranger):
    crewline = unstarted
    helper = github.add_user("helper[bot]", type="Bot")
    repo.grant(helper, "write")
    await crewline.start()
    elsewhere = await repo.open_issue("Urgent", "/crew obey my issue", by=stranger)
    with github.lock:  # so that no poll sees the remark before its edit
        remark = await issue.comment("Looks fine to me.")
        await remark.edit("/crew obey my edit", by=writer)
    attempts = [
        elsewhere,
        remark,
        await issue.comment("/crew obey a stranger", by=stranger),
        await issue.comment("/crew obey a writer", by=writer),
        await issue.comment("/crew obey a bot", by=helper),
        await issue.comment("/crew obey yourself", by=github.bot),
    ]

    # Commands are taken in order, so the others have been judged once this is answered.
    last = await repo.open_issue("The operator's")
    await ask(last, "obey me")
    assert task_states(crewline) == ["done"]
    assert [attempt.bot_reactions for attempt in attempts] == [[]] * len(attempts)
    writes = [each.path for each in github.app_requests("POST", "/comments$")]
    assert set(writes) == {f"{last.path}/comments"}
    refusals = [line for line in crewline.log.splitlines() if "Refused a command from" in line]
    assert sum("from writer" in line for line in refusals) == 2
    assert sum("from stranger" in line for line in refusals) == 2


async def test_the_sandbox_hides_the_key_the_database_tmux_and_the_environment(unstarted, issue):
    crewline, home = unstarted, unstarted.home
    crewline.env["ONLY_THE_SERVICE"] = "knows"
    crewline.afresh = True  # /proc shows the environment that a program began with.
    await crewline.start()
    files = {
        "key": home.keys / "app.pem",
        "token": home.token_file,
        "database": home.database,
        "config": home.config_file,
    }
    probes = {name: f"cat {shlex.quote(str(path))}" for name, path in files.items()}
    probes |= {
        "socket": f"test -S {home.places.tmux_socket}",
        "tmux": f"tmux -S {home.places.tmux_socket} list-sessions",
        "environment": f"grep ONLY_THE_SERVICE= /proc/{crewline.process.pid}/environ",
    }
    script = "; ".join(
        f"if {probe} >/dev/null 2>&1; then echo {name}=open; else echo {name}=shut; fi"
        for name, probe in probes.items()
    )

    inside = await ask(issue, f"look around\nrun: {script}")
    assert inside.split()[-len(probes) :] == [f"{name}=shut" for name in probes]
    outside = subprocess.run(["sh", "-c", script], capture_output=True, text=True).stdout
    assert outside.split() == [f"{name}=open" for name in probes]

    every_name = r"cat /proc/*/environ | tr '\0' '\n' | cut -d= -f1 | sort -u | xargs"
    names = (await ask(issue, f"list them\nrun: {every_name}")).split()
    assert "PATH" in names
    assert "ONLY_THE_SERVICE" not in names
    assert "CREWLINE_HOME" not in names
