"""An agent's pane as a browser gets it: a ttyd, and a tmux session that holds nothing else."""

import secrets
import shutil
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from crewline.runner.errors import NotFound
from crewline.runner.places import Places
from crewline.runner.terminals import session_name
from crewline.runner.terminals.panes import Panes
from crewline.runner.terminals.ttyd import ttyd

_OPTIONS = {
    # Every key goes to the agent: there is no prefix, and this table has no bindings.
    "prefix": "None",
    "prefix2": "None",
    "key-table": "viewer",
    # A program that asks for the mouse still gets it. Copy mode would scroll for everyone.
    "mouse": "off",
    "status": "off",
    # The browser learns the pane's size from the title, and takes that size itself.
    "set-titles": "on",
    "set-titles-string": "#{window_width}x#{window_height}",
}


@asynccontextmanager
async def view(places: Places, panes: Panes, agent: str, sizing: bool) -> AsyncIterator[Path]:
    if not await panes.stop_flow_control(agent):
        raise NotFound(f"`{agent}` is not running, so it has no terminal.")
    async with ttyd(places.runtime, attaching(places.tmux_socket, agent, sizing)) as socket:
        yield socket


async def ttyd_page(places: Places) -> str:
    import httpx  # Slow to load, and a local pool has no other use for it.

    async with ttyd(places.runtime, ["true"]) as socket:
        # There is no TLS on this socket, and loading the certificates is slow.
        transport = httpx.AsyncHTTPTransport(uds=str(socket), verify=False)
        async with httpx.AsyncClient(transport=transport, trust_env=False) as client:
            return (await client.get("http://ttyd/")).raise_for_status().text


def attaching(socket: Path, agent: str, sizing: bool = False) -> list[str]:
    """One list of commands, which tmux runs at one go: no session is left without its client."""
    name = f"+view-{secrets.token_hex(6)}"
    own, window = f"={name}:", f"={session_name(agent)}:^"
    options = _OPTIONS | {"@viewed": session_name(agent)}
    if sizing:  # A person's own terminal, whose title is theirs.
        options |= {"set-titles": "off", "status": "on"}
        options |= {"status-left": f"[{agent}] "}
    commands = [
        ("has-session", "-t", window),
        ("new-session", "-d", "-s", name, "cat", "-"),
        ("link-window", "-k", "-s", window, "-t", f"{own}^"),
        *(("set-option", "-t", own, *option) for option in options.items()),
        ("attach-session", *(() if sizing else ("-f", "ignore-size")), "-t", own),
        ("set-option", "-t", own, "destroy-unattached", "on"),
    ]
    words = [word for command in commands for word in (";", *command)][1:]
    return [
        shutil.which("tmux") or "tmux",
        "-N",
        "-u",
        "-T",
        "RGB,title",
        "-S",
        str(socket),
        *words,
    ]
