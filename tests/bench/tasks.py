"""The task engine: admitting, picking, and going from one task to the next.

The runner is driven through its commands, in this process, with the stand-in agent in its sandbox.

- Admit: ten bursts of 500 submissions with keys, over 50 groups, while the only slot is taken. The
  time is until each has been committed and answered. The floor is one synced commit for each.
- Pick: reading the head of an agent's queue and scheduling 50 claims, with 100 finished tasks and
  again with 100,000, which are copies of the first with their messages and deliveries.
- Result → paste: 100 tasks are queued for one agent. The time is from the result's being stored,
  before its commit, until the agent has read the next Enter. The floor is the paste of `webhook`.
  In a clone, of 30, the snapshot that `/crew undo` goes back to is made meanwhile. The agent's
  prompt hook waits for that, which is not in the figure. The first paste waits for it itself.
"""

import asyncio
import json
import subprocess
import tempfile
import time
from contextlib import asynccontextmanager
from pathlib import Path
from statistics import median

from crewline.runner.commands import CancelTask, OpenGroup, SubmitTask
from crewline.runner.events import TaskStarted
from crewline.runner.pool import backlog
from crewline.runner.tasks.schedule import Claim, schedule
from crewline.runner.workspaces.commands import OpenLocalRepository
from tests.standins.agent.install import install
from tests.standins.github.git import ENVIRONMENT
from tests.support.pool import API_KEY, Pool
from tests.support.waiting import eventually

from . import floors
from .figures import Row, duration, timing_row

TEXT = "add a --json flag"
GROUPS, BURST, BURSTS = 50, 500, 10
QUEUED = 100
QUEUED_IN_A_CLONE = 30
FINISHED = 100_000


async def measure(folder):
    async with _pool(folder, "prompts.jsonl") as pool:
        floor = f"paste {duration(await floors.tmux_paste(TEXT))}"
        samples = await _handovers(pool, "plain", None, QUEUED)
        yield timing_row("Result → paste of the next task", samples, p50=0.01, floor=floor)
        yield await _picking(pool)
    async with _pool(folder, ".git/prompts.jsonl") as pool:
        checkout = await pool.do(OpenLocalRepository(_repository(folder)))
        samples = await _handovers(pool, "clone", checkout, QUEUED_IN_A_CLONE)
        yield timing_row("Result → paste of the next, in a clone", samples, p50=0.01, floor=floor)
        yield await _admitting(pool, folder)


@asynccontextmanager
async def _pool(folder, log):
    env = {"ANTHROPIC_API_KEY": API_KEY, "STANDIN_LOG": log}
    with tempfile.TemporaryDirectory(prefix="cl-", dir="/tmp") as short:
        command = [str(install(folder / Path(short).name))]
        integrations = {"claude-code": {"command": command, "env": env}}
        pool = Pool(Path(short), {"integrations": integrations, "limits": {"running_tasks": 1}})
        pool.patience, pool.log = {}, log
        try:
            yield await pool.open()
        finally:
            await pool.close()
            pool.tmux("kill-server", check=False)


def _repository(folder):
    (project := folder / "project").mkdir()
    (project / "README.md").write_text("A project\n")
    script = "git init -q && git add . && git -c user.name=a -c user.email=a@b.c commit -qm a"
    subprocess.run(["sh", "-c", script], cwd=project, env=ENVIRONMENT, check=True)
    return str(project)


async def _handovers(pool, group, checkout, count):
    log = pool.places.workspaces / group / pool.log
    tasks = [await pool.submit(TEXT, group, checkout=checkout) for _ in range(count)]
    last = await pool.outcome(tasks[-1], timeout=120)
    assert last.state == "done", last
    ends = [(await pool.outcome(task)).ended_at for task in tasks]
    arrivals = [json.loads(line)["time"] for line in log.read_text().splitlines()]
    return [arrival - end for end, arrival in zip(ends[:-1], arrivals[1:], strict=True)]


async def _picking(pool):
    task = await pool.submit(TEXT, "plain", owner="absent")
    claims = [Claim(f"a{n}", n, n, f"g{n}", f"w{n}") for n in range(GROUPS)]

    async def pick():
        samples = []
        for _ in range(1000):
            began = time.perf_counter()
            work = await backlog.next_work(pool.db, task.agent)
            schedule(claims, (), 1, {})
            samples.append(time.perf_counter() - began)
        assert work.task == task.id
        return median(samples)

    few = await pick()
    await _copy_finished_task(pool)
    many = await pick()
    await pool.do(CancelTask("plain"))
    what = f"Pick the next task, {QUEUED} and {FINISHED:,} finished"
    return Row(what, f"{duration(few)}, {duration(many)}", "≤ 25% longer", many <= few * 1.25)


async def _copy_finished_task(pool):
    numbers = "WITH RECURSIVE n(n) AS (SELECT 1000 UNION ALL SELECT n + 1 FROM n LIMIT ?)"
    async with pool.db.write() as tx:
        for table in ("messages", "deliveries", "tasks"):
            names = [row["name"] for row in await tx.all(f"PRAGMA table_info({table})")]
            values = ", ".join(
                "n" if name in ("id", "number", "message") else name for name in names
            )
            await tx.run(
                f"{numbers} INSERT INTO {table} SELECT {values} FROM n, {table} WHERE id = 1",
                (FINISHED - QUEUED,),
            )


async def _admitting(pool, folder):
    started = len(pool.seen(TaskStarted))
    await pool.submit("sleep: 600", "clone")
    await eventually(lambda: len(pool.seen(TaskStarted)) > started)
    for group in range(GROUPS):
        await pool.do(OpenGroup(f"g{group}", "A group"))
    began = time.perf_counter()
    for burst in range(BURSTS):
        tasks = (
            SubmitTask(f"g{n % GROUPS}", TEXT, "ada", key=f"{burst}/{n}") for n in range(BURST)
        )
        await asyncio.gather(*map(pool.do, tasks))
    rate = BURST * BURSTS / (time.perf_counter() - began)
    floor = f"{1 / floors.synced_commit(folder, TEXT):,.0f} commits/s"
    return Row("Admit tasks in bursts", f"{rate:,.0f}/s", "≥ 1,000/s", rate >= 1000, floor)
