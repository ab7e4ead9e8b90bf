"""From a webhook to the pane of a warm agent, and to the 👀 request.

The clock starts just before the signed webhook is written to an open connection to the service.
It stops when the stand-in agent, in its sandbox, has read the whole paste and the Enter; or when
the reaction's request has arrived at the stand-in for GitHub. Comments go to one issue, each 50 ms
after the 🚀 of the one before. The large one is a question with 60 KB of log in a code block.

The floor is one synced SQLite commit of the same text, and its paste by a tmux control client into
the same agent with no sandbox.
"""

import asyncio

from . import floors
from .figures import duration, timing_row
from .rig import REQUESTS, comment_by_webhook, done, reached_pane, rig, warm_issue

SAMPLES = {"small": 100, "60 KB": 30}


async def measure(folder):
    for size, request in REQUESTS.items():
        to_pane, to_eyes = await _samples(folder / size, request, SAMPLES[size])
        commit = f"commit {duration(floors.synced_commit(folder, request))}"
        paste = f"paste {duration(await floors.tmux_paste(request))}"
        what = f"Webhook → text in a warm agent's pane, {size}"
        yield timing_row(what, to_pane, p50=0.015, p99=0.050, floor=f"{commit}, {paste}")
        yield timing_row(f"Webhook → 👀 request, {size}", to_eyes, p50=0.025, floor=commit)


async def _samples(folder, request, count):
    to_pane, to_eyes = [], []
    with rig(folder) as deployment:
        github = deployment.github
        await deployment.start()
        issue = await warm_issue(github.repo)
        for _ in range(count):
            await asyncio.sleep(0.05)
            comment, sent = await comment_by_webhook(deployment, issue, request)
            await done(comment)
            to_pane.append(reached_pane(deployment, issue, request) - sent)
            eyes = github.app_requests("POST", f"/{comment.id}/reactions$")[0]
            assert eyes.json["content"] == "eyes"
            to_eyes.append(eyes.at - sent)
    return to_pane, to_eyes
