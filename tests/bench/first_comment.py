"""From the webhook of an issue's first comment to the pane of its new agent.

The repository has 10,000 files of 1 KB in 100 folders, and an earlier issue has made its mirror.
The time covers the fetch, the clone, the sandbox's start, reading the thread and the paste. Taken
off, as the CLI's own start, is the median time of the stand-in agent's `--version`.

The floor is `git clone --shared` of the same repository from the local disk.
"""

import asyncio

from . import floors
from .figures import duration, timing_row
from .rig import REQUESTS, comment_by_webhook, done, reached_pane, rig, warm_issue

FILES = 10_000
SAMPLES = 3


async def measure(folder):
    files = {f"src/{n % 100}/module_{n}.py": f"VALUE = {n:07}\n" * 64 for n in range(FILES)}
    samples = {size: [] for size in REQUESTS}
    with rig(folder) as deployment:
        repo = deployment.github.add_repository("acme/large", files=files)
        clone = floors.git_clone(repo.git.folder, folder)
        own_start = floors.program_run(folder / "agent/claude", "--version")
        await deployment.start()
        await warm_issue(repo)
        for size, request in [*REQUESTS.items()] * SAMPLES:
            issue = await repo.open_issue()
            await asyncio.sleep(0.1)
            comment, sent = await comment_by_webhook(deployment, issue, request)
            await done(comment)
            samples[size].append(reached_pane(deployment, issue, request) - sent - own_start)
    for size, times in samples.items():
        what = (
            f"First comment → pane, {FILES:,} files, less the CLI's {duration(own_start)}, {size}"
        )
        yield timing_row(what, times, p50=1, floor=f"clone {duration(clone)}")
