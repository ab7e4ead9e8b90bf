"""What the agent of a deployment's only group has left behind, seen from outside the service."""

import json

from crewline.runner.terminals import session_name

PROMPT_LOG = ".git/prompts.jsonl"
"""Relative, so in the workspace, which the agent can write and a test can read."""


def workspace(crewline):
    [(group,)] = crewline.query("SELECT id FROM groups")
    return crewline.home.places.workspaces / group


def has_file(crewline, name):
    return any(crewline.home.places.workspaces.glob(f"*/{name}"))


def prompts(crewline):
    lines = (workspace(crewline) / PROMPT_LOG).read_text().splitlines()
    return [json.loads(line)["prompt"] for line in lines]


def lead(crewline):
    [group] = crewline.groups()
    return group["agents"][0]


def pane_pid(crewline, agent):
    return int(crewline.tmux("display", "-p", "-t", f"={session_name(agent)}:", "#{pane_pid}"))


def task_states(crewline):
    return [state for (state,) in crewline.query("SELECT state FROM tasks ORDER BY id")]


async def ask(issue, request, **patience):
    """The reply to a request, once the bot has called it done."""
    comment = await issue.comment(f"/crew {request}")
    reply = await issue.next_reply(**patience)
    assert "You said:" in reply, reply
    await comment.gets_reaction("rocket")
    return reply
