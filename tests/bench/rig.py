"""The real service with the stand-in agent in its sandbox, and the comments that it is sent."""

import json
import time
from contextlib import closing, contextmanager
from http.client import HTTPConnection

from tests.standins.agent.install import install
from tests.standins.github import GitHubStandIn
from tests.support.deployment import Deployment

PATIENCE = 60
LATENCY = 0.15
"""What the groups that poll add to each call to GitHub."""

_LOG_LINE = "2026-03-01T12:00:00Z ERROR widgets.stock: row {:04} has no count, so it is skipped\n"
REQUESTS = {
    "small": "add a --json flag",
    "60 KB": f"why does this fail?\n\n```\n{''.join(map(_LOG_LINE.format, range(740)))}```",
}

_PROMPT_LOG = ".git/prompts.jsonl"
_UNLIMITED = 1_000_000


@contextmanager
def rig(folder, *, transport="webhook", repositories=2):
    """A deployment that is yet to be started. Limits on writes are lifted, so the pacer is idle."""
    with GitHubStandIn(folder / "github") as github:
        github.populate()
        while len(github.repositories) < repositories:
            github.add_repository(f"acme/project-{len(github.repositories)}")
        github.limits.per_minute = github.limits.per_hour = _UNLIMITED
        with Deployment(folder, github, transport=transport) as deployment:
            deployment.use_agent(install(folder / "agent"), STANDIN_LOG=_PROMPT_LOG)
            deployment.config["github"] |= {
                "writes": dict.fromkeys(["per_minute", "per_hour", "burst"], _UNLIMITED),
                "tasks_per_thread_hour": _UNLIMITED,
            }
            yield deployment
        assert not github.problems, github.problems


async def warm_issue(repo):
    """An issue whose agent is running and idle."""
    issue = await repo.open_issue()
    await done(await issue.comment("/crew get ready"))
    return issue


async def done(comment):
    await comment.gets_reaction("rocket", timeout=PATIENCE)


async def comment_by_webhook(deployment, issue, request):
    """Returns the comment, and the time just before its signed webhook went to the service."""
    return await by_webhook(deployment, lambda: issue.comment(f"/crew {request}"))


async def by_webhook(deployment, act):
    """Returns what `act` does, and the time just before its signed webhook went to the service."""
    webhooks = deployment.github.webhooks
    await webhooks.settled()
    with deployment.github.lock:
        webhooks.hold()
        result = await act()
        delivery = webhooks.held.pop()
        webhooks.release()
    body, headers = delivery.body, delivery.headers
    with closing(HTTPConnection("127.0.0.1", deployment.port, timeout=PATIENCE)) as connection:
        connection.connect()
        sent = time.time()
        connection.request("POST", "/webhook", body, headers)
        assert connection.getresponse().status == 202
    return result, sent


def reached_pane(deployment, issue, request):
    """When the issue's agent read the Enter after its latest prompt, which must hold `request`."""
    [(group,)] = deployment.query(
        "SELECT group_id FROM threads WHERE repository = ? AND number = ?",
        issue.repo.id,
        issue.number,
    )
    return take_arrival(deployment.home.places.workspaces / group / _PROMPT_LOG, request)


def take_arrival(log, request):
    """Removes the log, so that no arrival is counted twice."""
    entry = json.loads(log.read_text().splitlines()[-1])
    log.unlink()
    assert request in entry["prompt"]
    return entry["time"]
