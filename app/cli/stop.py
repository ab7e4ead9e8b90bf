"""`crewline stop`."""

import os
import signal
import time
from contextlib import suppress
from typing import Annotated

import typer

from crewline.app.home import Home
from crewline.app.lock import Running, running
from crewline.runner.errors import UserError

STOP_SECONDS = 30


def stop(
    agents: Annotated[
        bool, typer.Option("--agents", help="End the agents too. Their work is kept.")
    ] = False,
) -> None:
    """Stop the service, and leave its agents running."""
    home = Home.find()
    if service := running(home):
        _end(home, service)
        print("Crewline has stopped.")
    else:
        print(f"Crewline is not running for {home.root}.")
    if agents:
        from crewline.runner.service import end_all_runs

        if home.runtime.exists():
            end_all_runs(home.places)
        print("No agent is running now.")
    elif service:
        print("Any agents keep running: `crewline stop --agents` ends them.")


def _end(home: Home, service: Running) -> None:
    with suppress(ProcessLookupError):
        os.kill(service.pid, signal.SIGTERM)
    deadline = time.monotonic() + STOP_SECONDS
    while running(home) == service:
        if time.monotonic() > deadline:
            raise UserError(
                f"Crewline has not stopped after {STOP_SECONDS} s."
                f" `kill -9 {service.pid}` ends it, and loses nothing."
            )
        time.sleep(0.01)
