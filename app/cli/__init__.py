"""The `crewline` command.

Every verb's module is loaded for `--help`, so each one imports what is slow (the settings, the
runner, the server) inside the function that needs it.
"""

import gc
import io
import os
import sys
from collections.abc import Callable
from typing import Annotated

import typer

from crewline.app.cli import (
    attach,
    audit,
    auth,
    backup,
    completion,
    doctor,
    events,
    health,
    init,
    installation,
    logs,
    mcp,
    memory,
    memory_rebuild,
    pause,
    portal,
    rotate,
    runners,
    schema,
    setup,
    shell,
    start,
    status,
    stop,
    templates,
    transcripts,
)
from crewline.app.cli.sections import Sectioned
from crewline.app.cli.verbs import verb_of
from crewline.app.operations import OPERATIONS, Operation
from crewline.app.terminal import inert
from crewline.runner import programs
from crewline.runner.errors import UserError

DAILY_VERBS = (
    start.start,
    stop.stop,
    status.status,
    portal.open,
    attach.attach,
    logs.logs,
    events.events,
    audit.audit,
)
SET_UP_VERBS = (
    start.link,
    setup.setup,
    init.init,
    auth.auth,
    runners.runner__join,
    mcp.mcp_token,
    rotate.rotate__app_key,
    rotate.rotate__webhook_secret,
    rotate.rotate__token,
    rotate.rotate__mcp_token,
    backup.backup,
    backup.restore,
    doctor.doctor,
    installation.service__install,
    installation.service__uninstall,
    templates.templates__install,
    shell.shell,
    schema.schema,
    completion.completion,
)
OWN_VERBS: dict[str, Callable[..., None]] = {
    "health": health.health,
    "resume": pause.resume,
    "transcript": transcripts.transcript,
    "transcripts export": transcripts.transcripts__export,
    "memory search": memory.memory__search,
    "memory export": memory.memory__export,
    "memory import": memory.memory__import,
    "memory rebuild": memory_rebuild.memory__rebuild,
}
"""For operations whose verb is not just their command's fields."""
NOUNS = {
    "group": "List, add, change and remove groups.",
    "agent": "Show, add, change and remove agents.",
    "role": "List, add, change and remove roles.",
    "instructions": "List, show, write and remove instruction files.",
    "tasks": "List and show tasks.",
    "transcripts": "List, search and export conversations. `crewline transcript` shows one.",
    "pr": "Ask for a pull request, and see how far it is.",
    "reviews": "Show and cancel reviews. `crewline review` starts one.",
    "subtask": "List, show and cancel subtasks, and read their files.",
    "memory": "Search, add to, drop from, export and import what the crew has learnt.",
    "host": "List the hosts that sandboxes may reach, and take one back.",
    "job": "List, show and stop agents' jobs.",
    "service": "List, start, stop and read services, or install Crewline itself as one.",
    "runner": "Invite, join, list and revoke the machines of a cluster.",
    "plugin": "Restart a plugin. `crewline plugins` lists them.",
    "rotate": "Replace a key or a token, with no restart.",
    "templates": "Install the issue forms in a repository.",
}
_HELP = ["-h", "--help"]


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


def build(only: str | None = None) -> typer.Typer:
    """Leaves out what `only`, the first argument, cannot reach.

    That is the other verbs if it is a verb, and every verb's options if it asks for the list.
    """
    is_list = only in _HELP
    # Plain help: rich would double the time that it takes.
    cli = typer.Typer(
        cls=Sectioned,
        callback=_options,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        no_args_is_help=True,
        add_completion=False,
        context_settings={"help_option_names": _HELP},
    )
    nouns: dict[str, typer.Typer] = {}
    for entry in (*DAILY_VERBS, *OPERATIONS, *SET_UP_VERBS):
        name = entry.verb if isinstance(entry, Operation) else entry.__name__.replace("_", "-")
        # A function named `noun__verb` is the command `noun verb`.
        first, _, second = name.replace("--", " ").partition(" ")
        if not is_list and only not in (None, first):
            continue
        if second and first not in nouns:
            nouns[first] = typer.Typer(help=NOUNS[first], no_args_is_help=True)
            cli.add_typer(nouns[first], name=first, short_help=_summary(NOUNS[first]))
        verb = OWN_VERBS.get(name, entry)
        about = verb.help if isinstance(verb, Operation) else verb.__doc__ or ""
        add = nouns.get(first, cli).command(second or first, short_help=_summary(about))
        if is_list:
            add(lambda: None)
        else:
            add(verb_of(verb) if isinstance(verb, Operation) else verb)
    return cli if cli.registered_commands or nouns else build()


def _summary(about: str) -> str:
    """Given in full, it is wrapped in the list of verbs, and not cut."""
    return " ".join(about.partition("\n\n")[0].split()).partition(". ")[0].rstrip(".") + "."


def main() -> None:
    # Python would search all that was imported for garbage as it exits.
    gc.freeze()
    if isinstance(sys.stdout, io.TextIOWrapper):  # A result must get out in any locale.
        sys.stdout.reconfigure(errors="backslashreplace")
    programs.put_on_path()
    if completion.VARIABLE in os.environ:
        completion.enable()
    try:
        build(only=next(iter(sys.argv[1:]), None))(prog_name="crewline")
    except UserError as error:
        sys.exit(inert(str(error)))
    except OSError as error:
        # A full disk or a folder that may not be written is the user's to mend, not a bug.
        cause = error.strerror or str(error)
        sys.exit(inert(f"{error.filename}: {cause}" if error.filename else cause))
