"""`crewline doctor`."""

import sys
import textwrap
from typing import TYPE_CHECKING, Annotated

import typer

from crewline.app.home import Home
from crewline.app.terminal import inert
from crewline.runner.errors import UserError

if TYPE_CHECKING:
    from crewline.runner.programs.pins import Pin


def doctor(
    fix: Annotated[
        bool,
        typer.Option("--fix", help="First install programs that are missing or too old. No root."),
    ] = False,
    yes: Annotated[
        bool, typer.Option("--yes", "-y", help="With --fix, install agents' CLIs without asking.")
    ] = False,
) -> None:
    """Check this machine and the GitHub App, and say what to fix."""
    import asyncio

    from crewline.app.doctor import run_checks

    if yes and not fix:
        raise typer.BadParameter("--yes is for --fix.")
    home = Home.find()
    if fix:
        _install_what_lacks(home, yes=yes)
    print(f"Checking {home.root}\n", flush=True)
    findings = asyncio.run(run_checks(home))
    width = max(len(finding.name) for finding in findings)
    for finding in findings:
        mark = typer.style("ok  ", fg="green") if finding.ok else typer.style("FAIL", fg="red")
        text = finding.detail if finding.ok else f"{finding.detail}\nFix: {finding.fix}"
        text = textwrap.indent(inert(text), " " * (width + 8)).lstrip()
        typer.echo(f"{mark}  {finding.name:{width}}  {text}")
    if failed := sum(not finding.ok for finding in findings):
        print(f"\n{failed} of {len(findings)} checks failed.")
        raise typer.Exit(1)
    print("\nAll is well.")


def _install_what_lacks(home: Home, *, yes: bool) -> None:
    from crewline.app.config import load_config
    from crewline.app.doctor.programs import absent_clis, unfit_programs

    config = load_config(home)
    programs, clis = unfit_programs(config), absent_clis(home, config)
    for pin in programs:
        _install(pin)
    for pin in clis:
        what = f"`{pin.commands[0]}` ({pin.name} {pin.version} from npm, on its maker's terms)"
        if not (yes or sys.stdin.isatty()):
            print(f"`crewline doctor --fix --yes` would also install {what}.")
        elif yes or typer.confirm(f"Install {what}?", default=True):
            _install(pin)
    print("" if programs or clis else "No program is missing.\n")


def _install(pin: "Pin") -> None:
    """A failure is told, and the others are still tried."""
    from crewline.runner.programs import own_folder
    from crewline.runner.programs.shelf import Shelf

    print(f"Installing {pin.name} into {own_folder()}…", flush=True)
    try:
        Shelf(own_folder()).install(pin, afresh=True)
    except UserError as error:
        advice = f"Try again, or install {pin.name} with your system's package manager."
        print(inert(textwrap.indent(f"{error}\n{advice}", "  ")), flush=True)
