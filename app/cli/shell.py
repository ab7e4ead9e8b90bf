"""`crewline shell`."""

from typing import Annotated

import typer

from crewline.app.home import Home


def shell(
    name: Annotated[
        str | None, typer.Argument(help="A group or an agent. By default, a scratch folder.")
    ] = None,
) -> None:
    """Open a shell in the sandbox, to see what an agent sees."""
    import asyncio

    raise typer.Exit(asyncio.run(_run(Home.find().create(), name)))


async def _run(home: Home, name: str | None) -> int:
    from crewline.app.cli.own_terminal import run_on_own_terminal
    from crewline.app.config import load_config
    from crewline.runner.shell import shell

    async with shell(load_config(home), home.places, name) as launch:
        return await run_on_own_terminal(launch.argv, launch.env)
