"""The `crewline` command.

Every verb's module is loaded for `--help`, so each one imports what is slow (the settings, the
runner, the server) inside the function that needs it.
"""

import sys
from typing import Annotated

import typer

from crewline.app.cli import attach, auth, doctor, init, mcp, setup, shell, start, status, stop
from crewline.app.terminal import inert
from crewline.runner.errors import UserError

VERBS = (
    start.start,
    stop.stop,
    status.status,
    start.link,
    setup.setup,
    init.init,
    auth.auth,
    mcp.mcp_token,
    doctor.doctor,
    attach.attach,
    shell.shell,
)


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print("crewline", version("crewline"))
        raise typer.Exit


def _options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Run coding agents on your own machine from GitHub comments.

    New here? Run `crewline start` and open the link that it prints.
    """


def build() -> typer.Typer:
    # Plain help: rich would double the time that it takes.
    cli = typer.Typer(
        callback=_options,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        no_args_is_help=True,
        add_completion=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    for verb in VERBS:
        cli.command()(verb)
    return cli


def main() -> None:
    try:
        build()(prog_name="crewline")
    except UserError as error:
        sys.exit(inert(str(error)))
    except OSError as error:
        # A full disk or a folder that may not be written is the user's to mend, not a bug.
        cause = error.strerror or str(error)
        sys.exit(inert(f"{error.filename}: {cause}" if error.filename else cause))
