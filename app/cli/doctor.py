"""`crewline doctor`."""

import textwrap

import typer

from crewline.app.home import Home
from crewline.app.terminal import inert


def doctor() -> None:
    """Check this machine and the GitHub App, and say what to fix."""
    import asyncio

    from crewline.app.doctor import run_checks

    home = Home.find()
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
