"""Installing a program from a terminal, with what is said and asked meanwhile."""

import sys
import textwrap

import typer

from crewline.app.terminal import inert
from crewline.runner.errors import UserError
from crewline.runner.programs import FIX, own_folder
from crewline.runner.programs.pins import Pin
from crewline.runner.programs.shelf import Shelf


def offer_cli(pin: Pin, *, yes: bool = False) -> None:
    what = f"`{pin.commands[0]}` ({pin.name} {pin.version} from npm, on its maker's terms)"
    if not (yes or sys.stdin.isatty()):
        print(f"`{FIX} --yes` would also install {what}.")
    elif yes or typer.confirm(f"Install {what}?", default=True):
        install(pin)


def install(pin: Pin) -> None:
    """A failure is told and not raised, so that other programs are still tried."""
    print(f"Installing {pin.name} into {own_folder()}…", flush=True)
    try:
        Shelf(own_folder()).install(pin, afresh=True)
    except UserError as error:
        advice = f"Try again, or install {pin.name} with your system's package manager."
        print(inert(textwrap.indent(f"{error}\n{advice}", "  ")), flush=True)
