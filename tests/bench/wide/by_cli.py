"""Every verb of `crewline`, from its start to its exit. Each runs once."""

import subprocess
from functools import partial

from crewline.app import cli

from . import operations
from .scene import PATIENCE, Refused

_WAITS = "It waits for a person."
_OF_THE_HOST = "It changes the machine's service manager."
NOT_TIMED = operations.NOT_TIMED | {
    "start": "The `cold_start` group times it.",
    "stop": "It would end the service that is being timed.",
    "open": "It starts a browser. `link` does the rest.",
    "attach": _WAITS,
    "setup": _WAITS,
    "auth": _WAITS,
    "shell": _WAITS,
    "init": "It is for a home that has no config.",
    "runner join": "It is for another machine.",
    "rotate app-key": "It needs a new key from GitHub's settings page.",
    "backup": "The `backup` group times it.",
    "restore": "The `backup` group times it.",
    "doctor": "It checks the machine, whatever the home holds.",
    "service install": _OF_THE_HOST,
    "service uninstall": _OF_THE_HOST,
}
ARGUMENTS = {
    "events": ["--after", "0", "--no-follow"],
    "completion": ["bash"],
    "templates install": ["acme/widgets"],
}


def own_verbs():
    """Those that are no operation."""
    functions = (*cli.DAILY_VERBS, *cli.SET_UP_VERBS)
    return [each.__name__.replace("__", " ").replace("_", "-") for each in functions]


async def entries(scene):
    def act_on(operation, values):
        return partial(_run, scene, operation.verb, _arguments(scene, operation, values))

    for verb in operations.verbs():
        yield verb, partial(operations.cost, scene, verb, act_on, repeat=False)
    for verb in own_verbs():
        if verb not in NOT_TIMED:
            yield verb, partial(scene.cost, partial(_run, scene, verb, ARGUMENTS.get(verb, [])))


def _arguments(scene, operation, values):
    if operation.verb in ("memory export", "memory import"):
        return [scene.service.folder / "exported"]
    in_place = [each.name for each in operation.parameters if each.required or each.name == "query"]
    if operation.verb == "review":
        in_place = []
    arguments = [values[name] for name in in_place]
    for name, value in values.items():
        if name not in in_place:
            arguments += [f"--{name}", *(value if isinstance(value, list) else [value])]
    return arguments


def _run(scene, verb, arguments):
    service = scene.service
    try:
        done = subprocess.run(
            [service.executable, *verb.split(), *map(str, arguments)],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            cwd=service.folder,
            env=service.environment,
            timeout=PATIENCE,
        )
    except subprocess.TimeoutExpired:
        raise Refused(f"It took more than {PATIENCE} s.") from None
    if done.returncode:
        raise Refused((done.stdout + done.stderr).decode()[-300:])
    return done.stdout
