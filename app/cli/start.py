"""`crewline start` and `crewline link`."""

import gc
import json
import os
import sys
from contextlib import suppress
from typing import TYPE_CHECKING, Annotated
from urllib.parse import urlsplit

import typer

from crewline.app import sign_in
from crewline.app.cli import names
from crewline.app.cli.client import require_service
from crewline.app.cli.verbs import AsJson, perform
from crewline.app.home import Home
from crewline.app.lock import AlreadyRunning, running, supervisor_of
from crewline.app.terminal import inert
from crewline.runner.commands import StartAgent, StartGroup
from crewline.runner.errors import UserError

if TYPE_CHECKING:
    from crewline.app.uptime.tether import Tether


def start(
    name: Annotated[
        str | None,
        typer.Argument(
            metavar="[GROUP|AGENT]",
            help="Start this group or agent, and not the service.",
            autocompletion=names.completer("group", "agent"),
        ),
    ] = None,
    detach: Annotated[
        bool, typer.Option("--detach", "-d", help="Run in the background, restarted if it fails.")
    ] = False,
    quiet: Annotated[bool, typer.Option("--quiet", "-q", help="Print no sign-in link.")] = False,
    as_json: AsJson = False,
) -> None:
    """Run the service, or start a group or an agent."""
    home = Home.find()
    if name is None:
        from crewline.app.uptime.tether import VARIABLE, Tether

        tether = Tether(os.environ.pop(VARIABLE, ""))
        try:
            return _start_service(home, detach, quiet, as_json, tether)
        except (UserError, OSError) as error:
            tether.tell("failed", error)
            raise
    if detach or quiet:
        raise typer.BadParameter("--detach and --quiet are for the service, which takes no name.")
    if_both = "Use `crewline group start` or `crewline agent start`."
    group, agent = names.resolve(home, name, if_both)
    if agent:
        return perform(StartAgent, as_json, agent=agent)
    return perform(StartGroup, as_json, group=group)


def _start_service(home: Home, detach: bool, quiet: bool, as_json: bool, tether: "Tether") -> None:
    _mention_ignored(home)
    if running(home):
        raise AlreadyRunning(home)
    if not tether.socket and supervisor_of(home):
        raise UserError(
            "Crewline's supervisor is about to start it again. `crewline health` says why it is"
            " down. To start it at once, run `crewline stop` first."
        )
    is_new = not home.database.exists()
    home.create()

    def greet(url: str) -> None:
        _mention_missing(home)
        if as_json:
            link = None if quiet else sign_in.new_link(home, url)
            print(json.dumps({"home": str(home.root), "url": url, "link": link}), flush=True)
            return
        lines = [f"Crewline is running for {home.root}."]
        if not quiet:
            lines += ["", invitation(home, url), ""]
            if is_new and _tunnel_command(url):
                lines.append("With no tunnel, `crewline setup` takes the same steps in a terminal.")
        if detach:
            lines.append(f"It logs to {home.log_file}. `crewline stop` stops it.")
        elif sys.stdout.isatty():
            lines.append("Ctrl+C stops it. Agents keep running.")
        print("\n".join(lines), flush=True)

    if detach:
        from crewline.app.cli.detach import start_detached

        greet(start_detached(home))
    else:
        # Imports make no garbage, and looking for it takes a tenth of the start.
        gc.disable()
        from crewline.app import heap
        from crewline.app.server import serve

        heap.tend()
        serve(home, greet, tether)


def link() -> None:
    """Print a new sign-in link for a browser."""
    home = Home.find()
    print(invitations(home, require_service(home).url))


def invitations(home: Home, url: str, to: str | None = None) -> str:
    """With a second link for the portal's outside address, if it has one."""
    from crewline.app.config import ConfigError, load_config

    text = invitation(home, url, to)
    with suppress(ConfigError):  # The service may be running on the settings from before.
        if outside := load_config(home).server.portal_url:
            text += f"\n\nOr, from another device:\n\n  {sign_in.new_link(home, outside, to)}"
    return text


def invitation(home: Home, url: str, to: str | None = None) -> str:
    opening = "Open this link in a browser. It works once."
    if tunnel := _tunnel_command(url):
        opening = (
            f"You are connected over SSH. On your own computer, run:\n\n  {tunnel}\n\n"
            "Then open this link there. It works once."
        )
    return f"{opening}\n\n  {sign_in.new_link(home, url, to)}"


def _tunnel_command(url: str) -> str | None:
    import getpass
    import shlex

    match os.environ.get("SSH_CONNECTION", "").split():
        case [_, _, address, ssh_port]:
            service = urlsplit(url)
            command = ["ssh", "-N", "-L", f"{service.port}:{service.netloc}"]
            command += [] if ssh_port == "22" else ["-p", ssh_port]
            return shlex.join([*command, f"{getpass.getuser()}@{address}"])
    return None


def _mention_missing(home: Home) -> None:
    from crewline.runner.programs.pins import missing_notice

    # Settings take long to load, and matter only if something is missing.
    if not missing_notice(sandbox=True):
        return
    from crewline.app.config import ConfigError, load_config

    with suppress(ConfigError):
        if notice := missing_notice(sandbox=load_config(home).sandbox != "none"):
            print(notice, file=sys.stderr, flush=True)


def _mention_ignored(home: Home) -> None:
    nearest = next(iter(Home.nearby()), home)
    if nearest not in (home, Home.default()) and not os.environ.get("CREWLINE_HOME"):
        note = f"Not using {nearest.root}: if you trust it, run `crewline init` beside it."
        print(inert(note), file=sys.stderr)
