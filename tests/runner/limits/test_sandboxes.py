import asyncio
import json
import os
import signal
import time

import psutil
import pytest

from crewline.runner.jobs.commands import GetJob
from crewline.runner.limits.usage import Usage
from crewline.runner.pool import process
from crewline.runner.sandbox import PYTHON, Confinement, Launch, Sandbox
from crewline.runner.sandbox.cgroups import Cgroups
from crewline.runner.sandbox.enforcer import Enforcer
from crewline.runner.settings import Limits
from crewline.runner.terminals.panes import Panes
from crewline.runner.workspaces.scripts import Scripts
from tests.support.deployment import is_running
from tests.support.waiting import eventually

SMALL = {"memory_gib": 0.1, "processes": 40, "workspace_gib": 0.004}
WRITER = (
    "head -c 8M /dev/urandom >1; exec 3>2; rm 2;"
    " for n in $(seq 150); do head -c 500k /dev/urandom >&3; sleep .1; done"
)
"""All at once. Then a file that `du` cannot see keeps the disk growing, whatever others free."""
HOG = f"{PYTHON} -IS -c 'import time; held = b\"x\" * (130 << 20); time.sleep(30)'"


async def test_a_task_that_hits_a_limit_is_told_which_and_its_agent_goes_on(unopened, monkeypatch):
    unopened.settings["limits"] = SMALL
    unopened.patience["limits"] = 0.05
    pool = await unopened.open()
    hungry = {
        "`limits.memory_gib`": HOG,
        "`limits.processes`": "for n in $(seq 45); do sleep 30 & done; sleep 30",
        "`limits.workspace_gib`": WRITER,
    }
    tasks = {
        limit: await pool.submit(f"run: {line}", group=f"g{n}")
        for n, (limit, line) in enumerate(hungry.items())
    }
    for limit, task in tasks.items():
        ended = await pool.outcome(task)
        assert (ended.state, ended.cause) == ("failed", "resource_limit"), ended
        assert limit in ended.result
    # Though it starts over the limit, it may clean up.
    assert "gone" in await pool.ask("run: rm [0-9]* && echo gone", group="g2")

    answer = await pool.ask(f"call: start_job {json.dumps({'command': HOG})}", group="g2")
    assert "cut short, as it took more than 0.1 GiB of memory" in answer
    assert (await pool.do(GetJob(1))).state == "stopped"

    monkeypatch.setattr(process, "MAX_SPOOL_BYTES", 1 << 20)
    flood = 'run: head -c 2M /dev/zero | fold -w 60000 >>"$CREWLINE_SPOOL"; sleep 30'
    ended = await pool.outcome(await pool.submit(flood, group="g2"))
    assert "its hooks reported more than 1 MiB" in ended.result, ended.cause


async def test_a_check_that_fills_its_tmp_is_stopped_and_told(short_path):
    class NoWayOut:
        refusals = []

        async def allowed_since(self, _):
            return False

    enforcer = Enforcer(Limits(memory_gib=0.02), short_path, short_path / "notes")
    (work := short_path / "work").mkdir()
    scripts = Scripts(work, (), None, Sandbox(True, (), enforcer), short_path, NoWayOut())
    running = asyncio.create_task(scripts.run("head -c 30M /dev/zero >/tmp/big; sleep 30", 1))

    async def has_ended():
        await enforcer.look({})
        return running.done()

    await eventually(has_ended)
    assert "it took more than 0.02 GiB of memory" in running.result().output
    assert not enforcer.charges


def test_a_limit_and_its_breach_outlive_the_service(tmp_path):
    before = Enforcer(Limits(processes=99), tmp_path, tmp_path / "notes")
    before.admit("ann", Launch(("true",), {}), [tmp_path / "work", tmp_path.parent / "the users"])
    after = Enforcer(Limits(), tmp_path, tmp_path / "notes")
    after.recall()
    assert after.charges == before.charges
    assert after.charges["ann"].folders == [str(tmp_path / "work")]


@pytest.mark.parametrize(
    ("least", "sizes", "verdicts"),
    [
        (0, [10, 1000, 1001], [0, 0, 1]),
        (0, [2000], [1]),
        (None, [2000, 2010, 1500, 1511], [0, 0, 0, 1]),
    ],
)
def test_only_growth_past_the_limit_counts(least, sizes, verdicts):
    usage = Usage(least)
    assert [usage.outgrows(size, 1000) for size in sizes] == verdicts


def test_only_a_delegated_cgroup_is_used(tmp_path):
    """On plain files, as few machines that run tests delegate one."""
    (unit := tmp_path / "a.service").mkdir()
    (unit / "cgroup.subtree_control").touch()

    def found(own, controllers="cpu memory pids"):
        (tmp_path / "cgroup").write_text(f"4:memory:/other\n0::{own}\n")
        (unit / "cgroup.controllers").write_text(controllers)
        return Cgroups.delegated(tmp_path, tmp_path)

    assert not any([found("/"), found("/a.service/x"), found("/a.service/crewline", "pids")])
    enforcer = Enforcer(Limits(memory_gib=1), tmp_path, tmp_path / "notes")
    enforcer.cgroups = found("/a.service/crewline")
    launch = enforcer.admit("ann", Launch(("true",), {}), [])
    [group] = unit.glob("sandbox-ann-*")
    assert str(group / "cgroup.procs") in launch.argv
    assert (group / "memory.max").read_text() == str(2**30)
    (group / "memory.events").write_text("max 9\noom 1\noom_kill 3\n")
    assert "1 GiB of memory" in enforcer.release("ann")


async def test_a_pane_that_is_closed_while_its_sandbox_starts_leaves_nothing(short_path):
    panes = Panes(short_path / "tmux", lambda _: None)
    # Many mounts make the set-up last long enough to be caught in it.
    folders = [short_path / str(n) for n in range(150)]
    for folder in folders:
        folder.mkdir()
    place = Confinement(short_path / "0", read=tuple(folders[1:]), sockets=short_path / "1")
    script = short_path / "launch.sh"
    script.write_text(Sandbox(True, ()).launch(["sleep", "30"], place).script(guarded=True))
    caught = []
    try:
        await panes.open("ann", script)
        top, deadline = psutil.Process(await panes.pid("ann")), time.monotonic() + 15
        while sum(each.name() == "bwrap" for each in caught) < 2 and time.monotonic() < deadline:
            caught = [top, *top.children(recursive=True)]
        await panes.end("ann")
        assert len(caught) >= 2
        await eventually(lambda: not any(map(is_running, caught)), timeout=5)
    finally:
        for each in filter(is_running, caught):
            os.kill(each.pid, signal.SIGKILL)
        await panes.close()
        killing = await asyncio.create_subprocess_exec(
            "tmux", "-S", short_path / "tmux", "kill-server"
        )
        await killing.wait()
