"""What the contract suite checks of the network guard, in a session that it has anyway."""

import json

import psutil

from crewline.runner.events import DecisionOpened


def keeps_the_key_outside(rig):
    """The model got the real key, and the sandbox has it in no variable and no file."""
    lead = next(rig.places.agents.iterdir())
    [route] = json.loads((lead / "run/routes.json").read_text())
    [(stand_in, key)] = route["credentials"].items()
    sent = [value for request in rig.requests for value in request.headers.values()]
    assert sum(value.removeprefix("Bearer ") == key for value in sent) >= len(rig.requests) > 0
    assert not any(stand_in in value for value in sent)
    files = [*(lead / "run/kit").rglob("*"), *(lead / "home").rglob("*.json")]
    assert not [file for file in files if file.is_file() and key.encode() in file.read_bytes()]
    return key


async def is_behind_the_guard(rig):
    assert [each.decision.text for each in rig.seen(DecisionOpened)] == []
    key = keeps_the_key_outside(rig)
    inside = rig.processes(await rig.lead())[0].children(recursive=True)
    variables = [value for process in inside for value in _environment(process).values()]
    assert variables
    assert not any(key in value for value in variables)


def _environment(process):
    try:
        return process.environ()
    except psutil.Error:  # A hook may have just ended.
        return {}
