"""`crewline shell`."""

from typing import Annotated

import typer

from crewline.app.home import Home


def shell(
    group: Annotated[
        str | None, typer.Argument(help="Whose workspace to open. By default, a scratch folder.")
    ] = None,
) -> None:
    """Open a shell in the sandbox, to see what an agent sees."""
    import asyncio

    raise typer.Exit(asyncio.run(_run(Home.find().create(), group)))


async def _run(home: Home, group: str | None) -> int:
    from crewline.app.cli.own_terminal import run_on_own_terminal
    from crewline.app.config import load_config
    from crewline.runner import service

    async with service.shell(load_config(home), home.places, group) as launch:
        return await run_on_own_terminal(launch.argv, launch.env)
