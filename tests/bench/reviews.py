"""From a pull request's opening to its reviewer, at 20 and at 5,000 changed files.

The clock starts just before the signed webhook is written to an open connection. It stops when the
sandboxed stand-in agent reads the Enter after its prompt, which holds the inventory. That covers
the fetch, the diff, a new workspace and a new agent. The stand-in's own start is left in, so the
figure is an upper bound. Each sample is a new pull request with new content in every file.

One review goes first, so that the mirror exists. It has 200 findings, and its writes are all the
requests about the repository that are no GET, until the outbox is empty.

The floor is `git fetch`, `git diff --numstat` and `git worktree add` for the same commits, from a
folder on the same disk.
"""

import statistics
import subprocess
import time
from functools import partial

from tests.standins.github.git import ENVIRONMENT
from tests.support.waiting import eventually

from .figures import Row, duration, timing_row
from .rig import PATIENCE, by_webhook, rig, take_arrival

CASES = ((20, 5, 1.0), (5000, 3, 3.0))
"""Files, samples and the target."""
FINDINGS, MOST_WRITES = 200, 5
_LOG = "prompts.jsonl"


async def measure(folder):
    with rig(folder) as deployment:
        config = deployment.config
        config["integrations"]["claude-code"]["env"]["STANDIN_LOG"] = f"~/{_LOG}"
        config["plugins"] = {"review": {"triggers": ["opened"]}}
        await deployment.start()
        git = partial(_git, folder / "floor")
        _git(folder, "clone", "--quiet", "--bare", deployment.github.repo.git.folder, "floor")
        yield await _writes(deployment)
        for files, count, target in CASES:
            branches = [f"change-{files}-{number}" for number in range(count)]
            samples = [await _sample(deployment, branch, files) for branch in branches]
            floor = f"git {duration(statistics.median(_floor(git, each) for each in branches))}"
            what = f"Pull request of {files:,} files → reviewer has its prompt"
            yield timing_row(what, samples, p50=target, floor=floor)


async def _writes(deployment):
    github, repo = deployment.github, deployment.github.repo
    line = "value = {0}  # BUG the value of case{0} is wrong\n"
    await repo.commit({f"bad/{n}.py": line.format(n) for n in range(FINDINGS)}, branch="first")
    pull = await repo.open_pull("first")
    await github.until(lambda: "Review again" in (pull.dashboard or ""), timeout=PATIENCE)
    await github.until(lambda: any(run.conclusion for run in pull.check_runs), timeout=PATIENCE)
    await eventually(lambda: not deployment.query("SELECT 1 FROM outbox WHERE state = 'pending'"))
    found = deployment.query("SELECT json_array_length(review, '$.findings') FROM reviews")
    assert found == [(FINDINGS,)], found
    count = sum(each.method != "GET" for each in github.app_requests(path=f"^{repo.path}/"))
    what = f"Writes to GitHub for a first review of {FINDINGS} findings"
    return Row(what, str(count), f"≤ {MOST_WRITES}", count <= MOST_WRITES)


async def _sample(deployment, branch, files):
    github, repo = deployment.github, deployment.github.repo
    texts = {f"src/{n // 50}/file{n}.py": f"value = '{branch} {n}'\n" * 4 for n in range(files)}
    await repo.commit(texts, branch=branch)
    agents = deployment.home.places.agents
    known = set(agents.glob("*"))

    def logs():
        found = (agent / "home" / _LOG for agent in set(agents.glob("*")) - known)
        return [log for log in found if log.exists() and log.read_text().endswith("\n")]

    pull, sent = await by_webhook(deployment, lambda: repo.open_pull(branch))
    [log] = await github.until(logs, timeout=PATIENCE)
    arrived = take_arrival(log, "src/0/")
    await pull.close()
    await github.until(lambda: any(run.conclusion for run in pull.check_runs), timeout=PATIENCE)
    return arrived - sent


def _floor(git, branch):
    began = time.perf_counter()
    git("fetch", "--quiet", "origin", f"{branch}:{branch}")
    git("diff", "--numstat", f"main...{branch}")
    git("worktree", "add", "--quiet", "--detach", f"../{branch}", branch)
    return time.perf_counter() - began


def _git(folder, *arguments):
    command = ("git", "-C", folder, *arguments)
    subprocess.run(command, env=ENVIRONMENT, check=True, stdout=subprocess.DEVNULL)
