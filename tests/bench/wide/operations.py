"""What each operation is asked, by REST and by the CLI alike.

One that has no case is given its required fields from `Scene.known`, and goes first.
"""

import json

from tests.runner.subtasks.requests import call, create

from .scene import BY_VERB, COMMIT, HOLD, TEAM, THREAD, Refused, resolved

NOT_TIMED = dict.fromkeys(
    (verb for verb in BY_VERB if verb.startswith("runner ") and verb != "runner list"),
    "Only a hub takes it.",
)
_IN_THREAD = {"group": THREAD}
_NEW = {"group": "new"}
_NEWCOMER = {"agent": "newcomer"}
_NOTES = {"name": "notes.md"}


def _deciding(step):
    async def case(scene):
        return {"number": await scene.asking(step)}

    return case


async def _in_a_turn(scene):
    await scene.holding()
    return {}


async def _cancel(scene):
    await scene.holding()
    return _IN_THREAD


async def _undo(scene):
    await scene.undoable()
    return _IN_THREAD


async def _dead_letter(scene):
    sent = scene.rest("send", group=TEAM, text="fail: server_error Down.", to=["first"])
    await scene.until(lambda: _is_dead(scene, sent["number"]), "a dead letter")
    return {"number": sent["number"]}


def _is_dead(scene, number):
    return any(letter["number"] == number for letter in scene.rest("dead-letters"))


async def _job(scene):
    scene.rest("task", group=THREAD, text=call("start_job", command="sleep 600"))
    return {"job": (await scene.rows("SELECT id FROM jobs WHERE ended_at IS NULL"))[0][0]}


async def _subtask(scene):
    scene.rest("task", group=THREAD, text=create("Wait", HOLD))
    running = "SELECT id FROM tasks WHERE parent NOT NULL AND state = 'running'"
    return {"subtask": (await scene.rows(running))[0][0]}


def _review(scene):
    review = scene.rest("review", folder=str(scene.checkout), focus=f"all\n{HOLD}")
    scene.known["review"] = review["id"]
    return {}


def _evidence(scene):
    subtask = scene.rest("subtask show", subtask=scene.known["subtask"])
    return {"name": subtask["evidence"][0]["name"]}


def _joined(scene):
    return _IN_THREAD | {"agent": scene.rest("group show", **_IN_THREAD)["agents"][-1]["id"]}


async def _host(scene):
    """The guard asks before it looks a name up, and the connection is refused.

    Each is in a new thread, since one that has been denied a few hosts may ask for no more.
    """
    host = f"{scene.name('docs')}.invalid"
    fetch = f"import urllib.request as web; web.urlopen('https://{host}')"
    issue = await scene.github.repo.open_issue()
    scene.rest("deny", number=await scene.asking(f"run: python3 -c {json.dumps(fetch)}", issue))
    return {"host": host}


async def _pull(scene):
    issue = await scene.github.repo.open_issue()
    await scene.say(f"/crew stamp it\n{COMMIT}", issue)
    await scene.idle()
    return {"where": f"{issue.repo.full_name}#{issue.number}"}


CASES = {
    "group show": _IN_THREAD,
    "group diff": _IN_THREAD,
    "group files": _IN_THREAD,
    "message": lambda scene: {"number": scene.rest("messages", group=TEAM)[-1]["number"]},
    "subtask file": _evidence,
    "pr show": {"group": "widgets-2"},
    "memory search": lambda scene: {"query": scene.known["query"]},
    "memory drop": lambda scene: {
        "account": scene.rest("memory add", audience="shared", text=scene.history.text())["id"]
    },
    "memory import": lambda scene: {"files": scene.rest("memory export")["files"][:10]},
    "send": {"to": ["first"]},
    "resend": _dead_letter,
    "task": {},
    "run": {},
    "allow": _deciding("permit: an installer"),
    "deny": _deciding("permit: another installer"),
    "answer": _deciding("ask: Which one?"),
    "host revoke": _host,
    "cancel": _cancel,
    "interrupt": _in_a_turn,
    "job stop": _job,
    "subtask cancel": _subtask,
    "group undo": _undo,
    "agent screen": {},
    "restart": {},
    "agent stop": {},
    "agent start": {},
    "group stop": {},
    "group start": {},
    "group join": _IN_THREAD,
    "group leave": _joined,
    "group add": _NEW,
    "group edit": _NEW | {"title": "New"},
    "group move": _NEW,
    "agent add": _NEW | {"id": "newcomer"},
    "agent edit": _NEWCOMER | {"name": "Newcomer"},
    "agent move": _NEWCOMER,
    "group clear": _NEW,
    "agent remove": _NEWCOMER,
    "group remove": _NEW,
    "role add": {"role": "new"},
    "role edit": {"role": "new", "description": "New."},
    "role move": {"role": "new"},
    "role remove": {"role": "new"},
    "defaults": {"integration": "claude-code"},
    "instructions write": _NOTES,
    "instructions show": _NOTES,
    "instructions remove": _NOTES,
    "pr open": _pull,
    "group use": {"group": "widgets-2", "target": "other"},
    "reviews cancel": _review,
    "reviews show": {},
    "review": lambda scene: {"folder": str(scene.checkout), "focus": scene.name("part")},
    "pause": {},
    "resume": {},
}


def verbs():
    return [*(verb for verb in BY_VERB if verb not in CASES | NOT_TIMED), *CASES]


async def cost(scene, verb, act_on, *, repeat=True):
    """`act_on` is given the operation and its values, and returns what is to be timed."""
    operation = BY_VERB[verb]
    try:
        values = await resolved(CASES.get(verb, {}), scene)
        needed = [each.name for each in operation.parameters if each.required]
        if lacking := [name for name in needed if name not in scene.known | values]:
            raise Refused(f"It needs a case that gives `{lacking[0]}`.")
        values = {name: scene.known.get(name) for name in needed} | values
        reads = repeat and operation.method == "GET"
        return await scene.cost(act_on(operation, values), reads=reads)
    finally:
        await scene.clear()
