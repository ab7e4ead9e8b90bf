"""A new workspace, from a mirror that is up to date, at 1,000 and at 50,000 files.

It times `Workspaces.prepare` for a new group, less its `git fetch`, which waits on the network and
which the floor lacks too. The floor is `git worktree add --detach` from the same mirror. The two
take turns at one commit, and the row compares their medians. It is met only if no workspace holds
an object of its own.
"""

import shutil
import statistics
import subprocess
import time
from contextlib import contextmanager
from unittest.mock import patch

from crewline.runner.places import Places
from crewline.runner.sandbox import Sandbox
from crewline.runner.values import Checkout, Remote
from crewline.runner.workspaces import Workspaces, git
from tests.standins.github.git import ENVIRONMENT, Git

from .figures import Row, duration

SAMPLES = {1000: 9, 50_000: 5}
TARGET = 1.2
CHECKOUT = Checkout("repository", "main")


async def measure(folder):
    for files, samples in SAMPLES.items():
        yield await _row(folder / str(files), files, samples)


async def _row(folder, files, samples):
    texts = {f"src/{n // 50}/file{n}.py": f"value = {n}\n" * 4 for n in range(files)}
    upstream = Git(folder / "upstream", "main", texts | {"AGENTS.md": "Be brief.\n"}).folder

    async def remote(repository):
        return Remote(upstream.as_uri())

    places = Places(folder, folder / "state", folder / "run")
    workspaces = Workspaces(places, Sandbox(True, [places.state]), remote)
    mirror = workspaces.mirror(CHECKOUT.repository)
    await mirror.update(CHECKOUT)

    ours, bare, shared = [], [], True
    with _timed_fetches() as spent:
        for n in range(samples):
            began = time.perf_counter()
            await workspaces.prepare(f"g{n}", CHECKOUT)
            ours.append(time.perf_counter() - began - spent.pop())
            objects = workspaces.path(f"g{n}").glob(".git/objects/*/*")
            shared &= [path.name for path in objects] == ["alternates"]

            add = ("worktree", "add", "--quiet", "--detach", folder / f"tree{n}", "main")
            began = time.perf_counter()
            subprocess.run(("git", "-C", mirror.path, *add), env=ENVIRONMENT, check=True)
            bare.append(time.perf_counter() - began)
    shutil.rmtree(folder)

    taken, floor = statistics.median(ours), statistics.median(bare)
    return Row(
        f"A new workspace of {files:,} files",
        f"p50 {duration(taken)}, {taken / floor:.2f} times the floor (n = {samples})",
        f"≤ {TARGET} times the floor, sharing objects",
        shared and taken <= TARGET * floor,
        f"`git worktree add` {duration(floor)}",
    )


@contextmanager
def _timed_fetches():
    spent, fetch = [], git.Git.fetch

    async def timed_fetch(*arguments, **options):
        began = time.perf_counter()
        await fetch(*arguments, **options)
        spent.append(time.perf_counter() - began)

    with patch.object(git.Git, "fetch", timed_fetch):
        yield spent
