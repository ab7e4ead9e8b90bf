"""`crewline doctor`."""

import textwrap
from typing import Annotated

import typer

from crewline.app.home import Home
from crewline.app.terminal import inert


def doctor(
    fix: Annotated[
        bool,
        typer.Option("--fix", help="First install programs that are missing or too old. No root."),
    ] = False,
    yes: Annotated[
        bool, typer.Option("--yes", "-y", help="With --fix, install agents' CLIs without asking.")
    ] = False,
) -> None:
    """Check this machine and the GitHub App, and say what to fix.

    It exits with 1 if a check fails.
    """
    import asyncio

    from crewline.app.doctor import check_programs_and_sandbox, run_checks

    if yes and not fix:
        raise typer.BadParameter("--yes is for --fix.")
    home = Home.find()
    if fix:
        _install_what_lacks(home, yes=yes)
    # Installing comes before the first start, when having no home and no App is no fault.
    is_early = fix and not home.exists
    print(f"Checking {'this machine' if is_early else home.root}\n", flush=True)
    findings = check_programs_and_sandbox(home) if is_early else asyncio.run(run_checks(home))
    width = max(len(finding.name) for finding in findings)
    for finding in findings:
        mark = typer.style("ok  ", fg="green") if finding.ok else typer.style("FAIL", fg="red")
        text = finding.detail if finding.ok else f"{finding.detail}\nFix: {finding.fix}"
        text = textwrap.indent(inert(text), " " * (width + 8)).lstrip()
        typer.echo(f"{mark}  {finding.name:{width}}  {text}")
    if failed := sum(not finding.ok for finding in findings):
        print(f"\n{failed} of {len(findings)} checks failed.")
        raise typer.Exit(1)
    print("\nThis machine is ready. Next: `crewline start`." if is_early else "\nAll is well.")


def _install_what_lacks(home: Home, *, yes: bool) -> None:
    from crewline.app.cli.installing import install, offer_cli
    from crewline.app.config import load_config
    from crewline.app.doctor.programs import absent_clis, unfit_programs

    config = load_config(home)
    programs, clis = unfit_programs(config), absent_clis(home, config)
    for pin in programs:
        install(pin)
    for pin in clis:
        offer_cli(pin, yes=yes)
    print("" if programs or clis else "No program is missing.\n")
