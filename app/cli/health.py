"""`crewline health`, and the same lines in `crewline status`."""

import json
from collections.abc import Iterator
from dataclasses import asdict
from typing import Annotated

import typer

from crewline.app.cli import observe_views
from crewline.app.cli.client import Json, Unreachable, ask, execute
from crewline.app.cli.layout import INDENT, ago, columns, paint, paragraph, show
from crewline.app.cli.verbs import AsJson
from crewline.app.home import Home
from crewline.app.lock import running, supervisor_of
from crewline.app.operations import API
from crewline.app.uptime import incidents
from crewline.app.uptime.commands import Health, State
from crewline.runner.errors import UserError
from crewline.runner.pausing.commands import ListPauses

ANSWER_SECONDS = 5
EXIT_STATUS = {State.UP: 0, State.BUSY: 0, State.DOWN: 1, State.WEDGED: 3}
_COLOURS = {State.UP: "green", State.BUSY: "cyan", State.DOWN: "red", State.WEDGED: "red"}
_INCIDENTS_SHOWN = 5
_STARTING = "It is starting."


def health(
    test_alarm: Annotated[
        bool, typer.Option("--test-alarm", help="Run `uptime.alarm_command` once instead.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Say whether the service is up, busy, wedged or down, and why.

    The exit status is 0 if it is up or busy, 1 if it is down, and 3 if it is wedged.
    """
    home = Home.find()
    if test_alarm:
        return _test_alarm(home)
    found = examine(home)
    if as_json:
        print(json.dumps(found, indent=2))
    else:
        show(lines(found, columns()))
        if found["state"] in (State.UP, State.BUSY) and found["reason"] != _STARTING:
            _show_pauses(home)
        if found["state"] != State.DOWN and not found["supervised"]:
            print("It has no supervisor, so Crewline will not restart it.")
    raise typer.Exit(EXIT_STATUS[found["state"]])


def examine(home: Home) -> Json:
    """The service's own word, or else what can be seen from outside."""
    if running(home):
        try:
            if ask(home, "GET", "/health", patience=ANSWER_SECONDS)["status"] == "starting":
                return _from_outside(home, State.BUSY, _STARTING)
            return dict(ask(home, "GET", f"{API}/health", patience=ANSWER_SECONDS))
        except Unreachable as error:
            if running(home):
                return _from_outside(home, State.WEDGED, f"{error}.")
    if supervisor_of(home):
        return _from_outside(home, State.DOWN, "Its supervisor is about to start it again.")
    reason = f"It is not running for {home.root}. Start it with `crewline start`."
    return _from_outside(home, State.DOWN, reason)


def lines(found: Json, width: int) -> Iterator[str]:
    state = found["state"]
    first, *rest = paragraph(f"Health: {state}. {found['reason']}", width)
    yield first.replace(state, paint(state, _COLOURS[state], bold=True), 1)
    yield from rest
    for warning in found["warnings"]:
        yield from paragraph(warning, width, INDENT)
    for each in found["incidents"][:_INCIDENTS_SHOWN]:
        times = f"{each['times']} times, last " if each["times"] > 1 else ""
        yield from paragraph(f"Went down {times}{ago(each['at'])}: {each['reason']}", width, INDENT)


def _show_pauses(home: Home) -> None:
    if pauses := execute(home, ListPauses):
        show(observe_views.pauses(pauses, columns()))


def _from_outside(home: Home, state: State, reason: str) -> Json:
    notes = incidents.recent(incidents.read(home))
    return asdict(Health(state, reason, supervisor_of(home) is not None, notes))


def _test_alarm(home: Home) -> None:
    from crewline.app.config import load_config
    from crewline.app.uptime.alarms import sound

    if not (command := load_config(home).uptime.alarm_command):
        raise UserError(f"Set `uptime.alarm_command` in {home.config_file} first.")
    if problem := sound(home, command, "test", "This is a test of Crewline's alarm."):
        raise UserError(problem)
    print("The alarm command ran, and exited with status 0.")
