"""Every tool that any kind of caller is shown, called with that caller's own token."""

import json
import re
from functools import partial

from crewline.runner.mcp.capabilities import Capabilities
from crewline.runner.values import Caller
from tests.runner.subtasks.requests import git

from .scene import HOLD, TEAM, THREAD, Refused, checked, resolved

NOT_TIMED = {}
_PASSING = {"path": "./", "verdict": "review"}


def _latest(table):
    return lambda scene: scene.query(f"SELECT max(id) FROM {table}")[0][0]


def _own_thread(scene):
    return f"{scene.github.repo.full_name}#1"


def _verdicts(scene):
    [(prompt,)] = scene.query(
        "SELECT text FROM tasks JOIN messages m ON m.id = message WHERE ended_at IS NULL"
    )
    found = re.findall(r'^> {"id": "([^"]+)"', prompt, re.M)
    return [{"id": each, "refuted": False, "reason": "It stands."} for each in found]


_JOB, _SUBTASK = {"job": _latest("jobs")}, {"subtask": _latest("subtasks")}
CASES = {
    "send_dm": {"to": "mate"},
    "send_multicast": {"to": ["mate"]},
    "hand_over": {"to": lambda scene: scene.lead(), "file": "README.md"},
    "start_job": {"command": "sleep 600"},
    "get_job": _JOB,
    "stop_job": _JOB,
    "create_subtask": {"text": HOLD},
    "get_subtask": _SUBTASK,
    "await_subtasks": {},
    "cancel_subtask": _SUBTASK,
    "memory_search": {"query": lambda scene: scene.known["query"]},
    "memory_read": {"id": lambda scene: scene.known["account"]},
    "attach_file": {"path": "README.md"},
    "wrap_up": {"outcome": "complete"},
    "answer_review_thread": {"thread": 1},
    "ask_user": {"options": ["Yes", "No"]},
    "start_worker": {"repository": lambda scene: scene.github.repo.full_name},
    "follow_up": {"thread": _own_thread},
    "read_result": {"thread": _own_thread},
    "review_scope": {"decisions": [_PASSING]},
    "review_diff": {},
    "review_run": {"script": "true"},
    "review_split": {"design": True},
    "review_parts": {},
    "review_submit": {},
    "review_judge": {"verdicts": _verdicts},
}
"""Any other required argument is from `Scene.known`, or else a few words."""
_ONLY_BY = {
    "send_dm": "member",
    "send_multicast": "member",
    "broadcast_group": "member",
    "answer_review_thread": "fixer",
    "describe_pull_request": "fixer",
    "review_submit": "lone reviewer",
}


async def _working(scene, which):
    """The agent of the newest open task that is so, once it has begun."""
    begun = "SELECT t.agent FROM tasks t JOIN task_receipts ON task = id WHERE ended_at IS NULL"
    return (await scene.rows(f"{begun} AND {which} ORDER BY id DESC"))[0][0]


async def _worker(scene):
    await scene.say("/crew add helper")
    await scene.say(f"/crew tell helper wait\n{HOLD}")
    return await _working(scene, f"group_id = '{THREAD}'")


async def _member(scene):
    await scene.holding(TEAM)
    return "first"


async def _child(scene):
    arguments = {"title": "Wait", "text": HOLD}
    _call(scene, _token(scene, await _member(scene)), "create_subtask", arguments)
    return await _working(scene, "parent NOT NULL")


async def _coordinator(scene):
    await scene.say(f"Please\n{HOLD}", await scene.overview())
    return await _working(scene, "1")


async def _fixer(scene):
    await scene.pull.review_comment("Why?", path="stamp", line=1)
    await scene.say(f"/crew fix it\n{HOLD}", scene.pull)
    return await _working(scene, "1")


async def _entrant(scene):
    issue = await scene.github.repo.open_issue()
    await scene.say(f"/crew race claude-code other wait\n{HOLD}", issue)
    return await _working(scene, "1")


async def _reviewer(scene):
    scene.rest("review", folder=str(scene.checkout), focus=f"{scene.name('all')}\n{HOLD}")
    return await _working(scene, "1")


def _review_a_small_commit(scene, **options):
    (scene.checkout / "faulty.py").write_text(f"limit = -1  # BUG {scene.name('of')}\n")
    git(scene.checkout, "add", ".")
    git(scene.checkout, "commit", "-qm", "Add a limit")
    scene.rest("review", folder=str(scene.checkout), base="HEAD~1", **options)


async def _lone_reviewer(scene):
    """It has read a change that is too small to split."""
    _review_a_small_commit(scene, focus=f"all\n{HOLD}")
    agent = await _working(scene, "1")
    for tool in ("review_scope", "review_diff"):
        _call(scene, _token(scene, agent), tool, CASES[tool])
    return agent


async def _refuter(scene):
    _review_a_small_commit(scene)
    return await _working(scene, "integration = 'other'")


CALLERS = {
    "worker": _worker,
    "member": _member,
    "child": _child,
    "coordinator": _coordinator,
    "fixer": _fixer,
    "entrant": _entrant,
    "reviewer": _reviewer,
    "lone reviewer": _lone_reviewer,
    "refuter": _refuter,
    "operator": None,
}


async def entries(scene):
    timed, order = set(NOT_TIMED), list(CASES)
    head = git(scene.checkout, "rev-parse", "HEAD").strip()
    for caller, arrange in CALLERS.items():
        token = _token(scene, arrange and await arrange(scene))
        shown = {tool["name"]: tool for tool in _send(scene, token, "tools/list")["tools"]}
        for name in sorted(shown, key=lambda name: order.index(name) if name in order else -1):
            if name not in timed and _ONLY_BY.get(name, caller) == caller:
                timed.add(name)
                yield name, partial(_cost, scene, token, shown[name])
        await scene.clear()
    await scene.say("/crew remove helper")
    git(scene.checkout, "reset", "-q", "--hard", head)  # A finding would hold up later reviews.
    for name in CASES.keys() - timed:
        yield name, _not_shown


async def _not_shown():
    raise Refused("No caller was shown it.")


async def _cost(scene, token, tool):
    needed = tool["inputSchema"].get("required", ())
    arguments = {name: scene.known.get(name, scene.known["summary"]) for name in needed}
    for name, value in CASES.get(tool["name"], {}).items():
        arguments[name] = await resolved(value, scene)
    reads = tool.get("annotations", {}).get("readOnlyHint", False)
    return await scene.cost(partial(_call, scene, token, tool["name"], arguments), reads=reads)


def _token(scene, agent):
    """With no agent, the operator's."""
    if not agent:
        return json.loads(scene.service.run("mcp-token", "--json"))["token"]
    [claims] = scene.query(
        "SELECT group_id, agent, runs.id, generation FROM runs JOIN agents ON agents.id = agent"
        " WHERE agent = ? AND ended_at IS NULL",
        agent,
    )
    return Capabilities(scene.service.home.keys / "mcp-signing-key").issue(Caller(*claims))


def _call(scene, token, name, arguments):
    result = _send(scene, token, "tools/call", name=name, arguments=arguments)
    if result.get("isError"):
        raise Refused(result["content"][0]["text"])
    return result["content"][0]["text"]


def _send(scene, token, method, **params):
    headers = {
        "Authorization": f"Bearer {token}",
        "Accept": "application/json, text/event-stream",
        "MCP-Protocol-Version": "2025-11-25",
    }
    request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
    reply = checked(scene.http.post("/mcp", json=request, headers=headers)).json()
    if "error" in reply:
        raise Refused(reply["error"]["message"])
    return reply["result"]
