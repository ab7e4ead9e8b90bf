"""From an operator's choice to the agent that waited for it.

The sandboxed stand-in agent asks for one permission after another. It is unblocked when its hook
has ended and it has read the reply. For a tick or a comment, the clock starts just before the
signed webhook is written to an open connection. The floor is one synced SQLite commit.

For 👍, which raises no webhook, it starts at the reaction. Each call to GitHub takes 150 ms, and
the reactions fall evenly over the time between two looks. The floor is half of that time and one
call.
"""

import asyncio
import time

from crewline.bot.decisions.watcher import EAGER_SECONDS

from . import floors
from .figures import duration, timing_row
from .rig import LATENCY, PATIENCE, by_webhook, rig, warm_issue

SAMPLES = 11
THUMBS = 4
_LOG = ".git/decided"


async def measure(folder):
    with rig(folder) as deployment:
        github = deployment.github
        deployment.config["integrations"]["claude-code"]["env"]["STANDIN_DECIDED"] = _LOG
        await deployment.start()
        issue = await warm_issue(github.repo)
        await issue.next_reply()

        async def tick(ballot, _):
            body = ballot.body.replace("- [ ] Allow", "- [x] Allow")
            return (await by_webhook(deployment, lambda: ballot.edit(body)))[1]

        async def comment(ballot, _):
            return (await by_webhook(deployment, lambda: issue.comment("/crew allow")))[1]

        async def thumb(ballot, number):
            [look, *_] = await github.until(lambda: github.app_requests("GET", f"/{ballot.id}$"))
            await asyncio.sleep(look.at + EAGER_SECONDS * (number + 0.5) / THUMBS - time.time())
            await ballot.react("+1")
            return time.time()

        floor = f"commit {duration(floors.synced_commit(folder, 'allow'))}"
        for name, choose in {"Tick": tick, "Comment": comment}.items():
            samples = await _samples(deployment, issue, choose, SAMPLES)
            yield timing_row(f"{name} → agent unblocked", samples, p50=0.030, floor=floor)
        github.faults.latency = LATENCY
        floor = duration(EAGER_SECONDS / 2 + floors.github_call(github))
        samples = await _samples(deployment, issue, thumb, THUMBS)
        yield timing_row("👍 → agent unblocked", samples, mean=1.5, floor=floor)


async def _samples(deployment, issue, choose, count):
    await issue.comment("/crew go" + "\npermit: make deploy" * count)
    chosen = []
    for number in range(count):
        assert "make deploy" in await issue.next_reply(timeout=PATIENCE)
        await asyncio.sleep(0.05)
        chosen.append(await choose(issue.replies[-1], number))
    assert (await issue.next_reply(timeout=PATIENCE)).count("allowed") == count
    [log] = deployment.home.places.workspaces.glob(f"*/{_LOG}")
    unblocked = map(float, log.read_text().split())
    log.unlink()
    return [went - at for at, went in zip(chosen, unblocked, strict=True)]
