"""`crewline backup` and `crewline restore`."""

import json
import os
import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Annotated

import typer

from crewline.app.cli.stop import STOP_SECONDS, end_service
from crewline.app.cli.verbs import AsJson
from crewline.app.home import Home
from crewline.app.lock import AlreadyRunning, running, sole_service
from crewline.app.terminal import inert
from crewline.runner.errors import UserError
from crewline.runner.phrases import count

INCOMPLETE = 3
_PROBLEMS_SHOWN = 20


def backup(
    to: Annotated[
        Path | None,
        typer.Argument(metavar="[FILE|FOLDER]", help="By default, state/backups/ in the home."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Write the home to one archive, while the service goes on.

    It holds your keys and logins, and is not encrypted.
    """
    from crewline.app.data.backup import back_up
    from crewline.app.logs import audit_here

    home = Home.find()
    made = back_up(home, to)
    audit_here(home, "backup", file=str(made.file))
    size = made.file.stat().st_size
    if as_json:
        print(json.dumps(vars(made) | {"bytes": size}, default=str))
    else:
        weight = f"{size >> 10} KiB" if size < 10 << 20 else f"{size >> 20:,} MiB"
        lines = [f"Wrote {made.file} ({count(made.files, 'file')}, {weight})."]
        lines.append("It holds your keys and logins. Keep a copy on another disk, and private.")
        lines += [f"Not in it, as it is outside the home: {path}" for path in made.outside]
        print(inert("\n".join(lines)))
    if made.problems:
        lines = [f"It is incomplete in {count(len(made.problems), 'place')}:"]
        print(inert("\n  ".join(lines + made.problems[:_PROBLEMS_SHOWN])), file=sys.stderr)
        raise typer.Exit(INCOMPLETE)


def restore(
    file: Annotated[Path, typer.Argument(help="An archive from `crewline backup`.")],
    old_keys: Annotated[
        bool, typer.Option("--old-keys", help="Take the backup's keys and logins in any case.")
    ] = False,
) -> None:
    """Put a backup in the home's place, and keep what it replaces.

    A running service is stopped, with its agents, and started again.
    """
    from crewline.app.data.restore import unpacked
    from crewline.app.logs import audit_here
    from crewline.runner.service import end_all_runs

    home = Home.find()
    with unpacked(home, file.expanduser()) as found:
        environment = _environment_of_service(home)
        with _service_kept_out(home) as was_running:
            end_all_runs(home.places)
            shutil.rmtree(home.runtime)
            done = found.install(old_keys=old_keys)
    audit_here(home, "restore", file=str(file))
    made_at = time.strftime("%Y-%m-%d %H:%M", time.localtime(found.manifest.made_at))
    lines = [f"Restored the backup of {made_at} into {home.root}."]
    if done.replaced:
        lines.append(f"What it replaced is in {done.replaced}.")
    if done.kept_keys:
        lines.append("The present keys and logins stay. `--old-keys` takes the backup's.")
    if found.cancelled_tasks:
        lines.append(f"Cancelled {count(found.cancelled_tasks, 'task')} that it had open.")
    if found.is_paused:
        lines.append("All work is paused, as it was at the backup. `crewline resume` ends that.")
    lines.append(
        "Nothing that was written on GitHub until now runs by itself."
        " A command that came after the backup and was never answered waits for `/crew confirm`."
    )
    if found.manifest.home != str(home.root):
        lines.append(f"Do not run {found.manifest.home} as well: both would answer each command.")
    print(inert("\n".join(lines)), flush=True)
    print(_start(home, environment) if was_running else "`crewline start` starts it.")


@contextmanager
def _service_kept_out(home: Home) -> Iterator[bool]:
    """Gives whether it was running. One that starts or ends has its lock, but no pid file."""
    was_running, deadline = False, time.monotonic() + STOP_SECONDS
    with ExitStack() as held:
        while True:
            was_running |= end_service(home)
            try:
                held.enter_context(sole_service(home))
                break
            except AlreadyRunning:
                if time.monotonic() > deadline:
                    raise
                time.sleep(0.01)
        yield was_running


def _environment_of_service(home: Home) -> dict[str, str]:
    """This shell may lack the PATH, the overrides and the logins that it was started with."""
    import psutil

    from crewline.app.uptime.tether import VARIABLE

    with suppress(psutil.Error):
        if service := running(home):
            found = psutil.Process(service.pid).environ()
            return {name: value for name, value in found.items() if name != VARIABLE}
    return dict(os.environ)


def _start(home: Home, environment: dict[str, str]) -> str:
    from crewline.app.cli.detach import start_detached

    try:
        return f"Crewline runs again, in the background, at {start_detached(home, environment)}."
    except UserError as error:
        if service := running(home):  # Whatever else keeps it running was quicker.
            return f"Crewline runs again at {service.url}."
        raise UserError(f"Crewline did not start again. {error}") from None
