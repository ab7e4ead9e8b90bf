"""Every verb of a comment, from its webhook until the bot has dealt with it."""

from functools import partial

from crewline.bot.commands.language import VERBS
from crewline.bot.plugins.settings import OWN_VERBS

from .scene import COMMIT, HOLD, TEAM, Refused, resolved

NOT_TIMED = {"runner": "Only a hub takes it."}


def _after(prepare, text=""):
    async def case(scene):
        await prepare(scene)
        return text

    return case


def _in(place, text=""):
    async def case(scene):
        return text, await resolved(place, scene)

    return case


async def _working(scene):
    await scene.say(f"/crew wait\n{HOLD}")
    await scene.rows(
        "SELECT 1 FROM task_receipts JOIN tasks ON id = task WHERE ended_at IS NULL LIMIT 1"
    )


async def _race_over(scene):
    issue = await scene.github.repo.open_issue()
    await scene.say(f"/crew race claude-code other stamp it\n{COMMIT}", issue)
    over = "SELECT 1 FROM races WHERE group_id = ? AND stage != 'running'"
    await scene.rows(over, f"widgets-{issue.number}")
    return issue


def _new_issue(scene):
    return scene.github.repo.open_issue()


CASES = {
    "do": lambda scene: scene.known["text"],
    "retry": "",
    "tell": "lead look at the tests",
    "plan": "add a flag",
    "add": "helper",
    "remove": "helper",
    "allow": _after(lambda scene: scene.asking("permit: an installer")),
    "deny": _after(lambda scene: scene.asking("permit: another installer")),
    "answer": _after(lambda scene: scene.asking("ask: Which one?"), "the second"),
    "cancel": _after(_working),
    "interrupt": _after(_working),
    "undo": _after(lambda scene: scene.undoable()),
    "restart": "",
    "stop": "",
    "start": "",
    "service": "lab logs",
    "memory": lambda scene: f"search {scene.known['query']}",
    "bind": TEAM,
    "unbind": "",
    "pause": _in(lambda scene: scene.overview()),
    "resume": _in(lambda scene: scene.overview()),
    "pr": _in(_new_issue, "add a flag"),
    "fix": _in(lambda scene: scene.pull, "the name"),
    "review": _in(lambda scene: scene.pull, "the name"),
    "use": _in(lambda scene: scene.pull, "claude-code/opus"),
    "lead": _in(lambda scene: scene.pull, "helper"),
    "race": _in(_new_issue, "claude-code other add a flag"),
    "pick": _in(_race_over, "1"),
}
"""What follows the verb, and perhaps where. One that has no case stands alone, and goes first."""


def verbs():
    return [*VERBS, *(form.split()[0] for forms in OWN_VERBS.values() for form in forms)]


async def entries(scene):
    for verb in (*(each for each in verbs() if each not in CASES | NOT_TIMED), *CASES):
        yield f"/crew {verb}", partial(_cost, scene, verb)


async def _cost(scene, verb):
    async def act():
        said.append(await scene.say(f"/crew {verb} {text}", issue))
        return ""

    try:
        case, said = await resolved(CASES.get(verb, ""), scene), []
        text, issue = case if isinstance(case, tuple) else (case, scene.issue)
        cost = await scene.cost(act)
        calls = scene.query(
            "SELECT call ->> 'verb', state FROM calls WHERE subject = ?",
            f"comment:{issue.repo.id}:{said[0].id}",
        )
        if calls != [("do" if verb == "retry" else verb, "done")]:
            raise Refused(f"It was recorded as {calls}. {issue.replies[-1].body}")
        return cost
    finally:
        await scene.clear()
