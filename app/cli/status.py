"""`crewline status`."""

import json
import sys
import time
from collections.abc import Callable, Iterator
from typing import Annotated

import typer

from crewline.app.cli import board, health, names, plugins, supervised, views
from crewline.app.cli.client import Json, execute, require_service
from crewline.app.cli.layout import columns, paragraph, show
from crewline.app.cli.verbs import AsJson
from crewline.app.home import Home
from crewline.app.plugins.commands import ListPlugins
from crewline.app.topology.commands import GetConfigState
from crewline.app.uptime.commands import GetHealth, State
from crewline.runner.commands import GetAgent, GetGroup, ListGroups
from crewline.runner.jobs.commands import ListServices
from crewline.runner.machines import ListRunners
from crewline.runner.pausing.commands import ListPauses

_NO_GROUPS = (
    "No groups yet. An issue gets one with its first `/crew` comment, and"
    " `crewline group add <id>` makes a standing one."
)


def status(
    name: Annotated[
        str | None,
        typer.Argument(
            metavar="[GROUP|AGENT]",
            help="Show only this one, with nothing cut short.",
            autocompletion=names.completer("group", "agent"),
        ),
    ] = None,
    watch: Annotated[
        bool, typer.Option("--watch", "-w", help="Keep it up to date, until Ctrl+C.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Show who works, who waits and why."""
    home = Home.find()
    _require_health(home, as_json)
    fetch, draw = _subject(home, name)
    if watch:
        from crewline.app.cli.watch import keep_showing

        keep_showing(home, fetch, draw, as_json)
    elif as_json:
        print(json.dumps(fetch(), indent=2))
    else:
        show(draw(fetch(), columns(), time.time()))


def _require_health(home: Home, as_json: bool) -> None:
    """Of a service that is down or wedged, more questions would only go unanswered."""
    found = health.examine(home)
    if not (failure := health.EXIT_STATUS[found["state"]]):
        return
    if as_json:
        is_running = found["state"] != State.DOWN
        print(
            json.dumps({"running": is_running, "home": str(home.root), "health": found}, indent=2)
        )
    print(*health.lines(found, columns()), sep="\n", file=sys.stderr)
    raise typer.Exit(failure)


def _subject(
    home: Home, name: str | None
) -> tuple[Callable[[], Json], Callable[[Json, int, float], Iterator[str]]]:
    if name is None:
        return lambda: _report(home), _everything
    group, agent = names.resolve(home, name, "Use `crewline group show` or `crewline agent show`.")
    if agent:
        return lambda: execute(home, GetAgent, agent=agent), board.whole_agent
    return lambda: execute(home, GetGroup, group=group), board.whole_group


def _report(home: Home) -> Json:
    return {
        "running": True,
        "home": str(home.root),
        **require_service(home)._asdict(),
        "health": execute(home, GetHealth),
        "pauses": execute(home, ListPauses),
        "config": execute(home, GetConfigState),
        "runners": execute(home, ListRunners),
        "groups": execute(home, ListGroups, active=True),
        "services": execute(home, ListServices),
        "plugins": execute(home, ListPlugins),
    }


def _everything(report: Json, width: int, now: float) -> Iterator[str]:
    yield from paragraph(f"Crewline is running at {report['url']} (pid {report['pid']}).", width)
    yield from health.lines(report["health"], width)
    yield ""
    if report["pauses"]:
        yield from views.pauses(report["pauses"], width)
        yield ""
    if report["config"]["problem"]:
        yield from views.config_state(report["config"], width)
        yield ""
    if faulty := [each for each in report["plugins"] if each["faults"]]:
        yield from plugins.lines(faulty, width)
        yield ""
    if report["runners"]:
        yield from views.runners(report["runners"], width)
        yield ""
    if report["services"]:
        yield from supervised.services(report["services"], width, now)
        yield ""
    if not report["groups"]:
        yield from paragraph(_NO_GROUPS, width)
    yield from board.overview(report["groups"], width, now)
