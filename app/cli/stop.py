"""`crewline stop`."""

import json
import os
import signal
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Annotated

import typer

from crewline.app.cli import names
from crewline.app.cli.verbs import AsJson, perform
from crewline.app.home import Home
from crewline.app.lock import running, supervisor_of
from crewline.runner.commands import StopAgent, StopGroup
from crewline.runner.errors import UserError

STOP_SECONDS = 30


def stop(
    name: Annotated[
        str | None,
        typer.Argument(
            metavar="[GROUP|AGENT]",
            help="Stop this group or agent and cancel its tasks. Its work is kept.",
            autocompletion=names.completer("group", "agent"),
        ),
    ] = None,
    agents: Annotated[
        bool, typer.Option("--agents", help="End the agents too. Their work is kept.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Stop the service, or a group or an agent.

    Stopping the service leaves its agents running.
    """
    home = Home.find()
    if name is None:
        return _stop_service(home, agents, as_json)
    if agents:
        raise typer.BadParameter("--agents is for the service, which takes no name.")
    group, agent = names.resolve(home, name, "Use `crewline group stop` or `crewline agent stop`.")
    if agent:
        return perform(StopAgent, as_json, agent=agent)
    return perform(StopGroup, as_json, group=group)


def _stop_service(home: Home, agents: bool, as_json: bool) -> None:
    service = end_service(home)
    lines = ["Crewline has stopped." if service else f"Crewline is not running for {home.root}."]
    if agents:
        from crewline.runner.service import end_all_runs

        if home.runtime.exists():
            end_all_runs(home.places)
        lines.append("No agent is running now.")
    elif service:
        lines.append("Any agents keep running: `crewline stop --agents` ends them.")
    report = {"was_running": service, "agents_ended": agents}
    print(json.dumps(report) if as_json else "\n".join(lines))


def end_service(home: Home) -> bool:
    """With its supervisor and a hub's broker. Returns whether it or the supervisor was running."""
    if supervisor := supervisor_of(home):
        _end(supervisor, lambda: supervisor_of(home) == supervisor)
    if service := running(home):
        _end(service.pid, lambda: running(home) == service)
    if home.broker_folder.exists():
        from crewline.runner.cluster.broker_process import stop_broker

        stop_broker(home.broker_folder)
    return bool(supervisor or service)


def _end(pid: int, is_there: Callable[[], bool]) -> None:
    with suppress(ProcessLookupError):
        os.kill(pid, signal.SIGTERM)
    deadline = time.monotonic() + STOP_SECONDS
    while is_there():
        if time.monotonic() > deadline:
            raise UserError(
                f"Crewline has not stopped after {STOP_SECONDS} s."
                f" `kill -9 {pid}` ends it, and loses nothing."
            )
        time.sleep(0.01)
