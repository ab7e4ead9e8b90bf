"""`crewline open`."""

import os
import sys
from typing import Annotated

import typer

from crewline.app import sign_in
from crewline.app.cli import names
from crewline.app.cli.client import require_service
from crewline.app.cli.start import invitations
from crewline.app.home import Home


def open(
    name: Annotated[
        str | None,
        typer.Argument(
            metavar="[GROUP|AGENT]",
            help="Go straight to this group, or to this agent's.",
            autocompletion=names.completer("group", "agent"),
        ),
    ] = None,
) -> None:
    """Open the portal in a browser, signed in."""
    home = Home.find()
    url = require_service(home).url
    to = "/"
    if name is not None:
        to = f"/groups/{names.resolve(home, name, 'Give the id of the agent.')[0]}"
    if _has_desktop() and _show(home, url, to):
        print(f"Opened {url}{to} in your browser. If none came up, `crewline link` prints a link.")
    else:
        print(invitations(home, url, to))


def _has_desktop() -> bool:
    """Without one, `webbrowser` would start a text browser in this terminal."""
    if any(map(os.environ.get, ("BROWSER", "DISPLAY", "WAYLAND_DISPLAY"))):
        return True
    return sys.platform == "darwin" and "SSH_CONNECTION" not in os.environ


def _show(home: Home, url: str, to: str) -> bool:
    import webbrowser

    return webbrowser.open(sign_in.new_link(home, url, to))
