"""The verbs that `app/operations.py` defines."""

import inspect
import json
from collections.abc import Callable
from pathlib import Path
from types import NoneType
from typing import Annotated, Any, get_args, get_origin

import typer

from crewline.app.cli import names, review, run, views
from crewline.app.cli.client import execute
from crewline.app.cli.layout import columns, show
from crewline.app.cli.typed_input import read_text
from crewline.app.home import Home
from crewline.app.operations import BY_COMMAND, Operation
from crewline.app.parameters import Parameter
from crewline.app.runs.commands import RunRequest
from crewline.app.terminal import inert
from crewline.bot.review.commands import ReviewBranch
from crewline.runner.commands import Command
from crewline.runner.messages.commands import SendMessage
from crewline.runner.tasks.commands import ExplainRole

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON, for programs.")]

_File = Annotated[Path | None, typer.Option("--file", "-f", help="Read the text from this file.")]
_Documents = Annotated[
    list[Path] | None,
    typer.Option("--document", help="A file of instructions for this task. Repeat it for more."),
]
_Everyone = Annotated[
    bool, typer.Option("--all", help="Mean the group, where an agent has the same name.")
]
_COMPLETED_AS = {"group": "group", "agent": "agent", "to": "agent", "role": "role"}


def perform(command: type[Command[Any]], as_json: bool, **values: Any) -> None:
    """Ask the service, print its answer, and end with a status that says how it went."""
    operation = BY_COMMAND[command]
    answer = execute(Home.find(), command, **values)
    if as_json:
        print(json.dumps(answer, indent=2))
    elif operation.view:
        show(getattr(views, operation.view)(answer, columns()))
    else:
        print(inert(operation.says.format(**values)))
    if (failed := views.FAILED.get(operation.view)) and failed(answer):
        raise typer.Exit(1)


def verb_of(operation: Operation) -> Callable[..., None]:
    """A function with the signature from which typer makes arguments, options and help."""
    if operation.command is ReviewBranch:
        return review.review
    declared = {each.name: _declare(each) for each in operation.parameters}
    needs_text = any(each.name == "text" and each.required for each in operation.parameters)
    if "text" in declared:
        declared["file"] = _File, None
    if "documents" in declared:
        declared["documents"] = _Documents, None
    if operation.command is ExplainRole:
        which = typer.Argument(
            help="By default, `defaults.role`.", autocompletion=names.completer("role")
        )
        declared["role"] = Annotated[str | None, which], None
    if operation.command is SendMessage:
        whom = typer.Argument(
            metavar="GROUP|AGENT",
            help="A group, or one agent.",
            autocompletion=names.completer("group", "agent"),
        )
        declared["group"] = Annotated[str, whom], inspect.Parameter.empty
        declared["everyone"] = _Everyone, False
    declared["as_json"] = AsJson, False

    def verb(as_json: bool, **values: Any) -> None:
        if operation.command is SendMessage and not values.pop("everyone") and not values["to"]:
            if_both = "Add --all for the group, or give the agent's group and --to."
            values["group"], agent = names.resolve(Home.find(), values["group"], if_both)
            values["to"] = agent and [agent]
        if operation.command is RunRequest and not values["file"]:
            values["file"] = run.named_file(values["text"])
            values["text"] = None if values["file"] else values["text"]
        if files := values.get("documents"):
            values["documents"] = [
                {"name": str(each), "text": read_text(None, each)} for each in files
            ]
        if "text" in values:
            typed, file = values["text"], values.pop("file")
            values["text"] = read_text(typed, file) if typed or file or needs_text else ""
        if values.get("instructions") == [""]:
            values["instructions"] = []
        if operation.command is RunRequest:
            run.run(as_json, **values)
        else:
            perform(operation.command, as_json, **values)

    verb.__doc__ = operation.help
    verb.__annotations__ = {name: kind for name, (kind, _) in declared.items()}
    verb.__signature__ = inspect.Signature(  # type: ignore[attr-defined]
        [
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=value, annotation=kind)
            for name, (kind, value) in declared.items()
        ]
    )
    return verb


def _declare(parameter: Parameter) -> tuple[Any, Any]:
    """Its annotation and its default. What is required is an argument, and the rest options."""
    kind, text = parameter.type, parameter.help
    if parameter.name == "text":
        source = "By default, standard input." if parameter.required else "`-` is standard input."
        text = f"{text} {source}".strip()
        return Annotated[list[str] | None, typer.Argument(help=text, metavar="[TEXT]")], None
    completed = _COMPLETED_AS.get(parameter.name)
    complete = names.completer(completed) if completed else None
    if parameter.required:
        text = text or f"Which {parameter.name}."
        argument = typer.Argument(help=text, autocompletion=complete)
        return Annotated[kind, argument], inspect.Parameter.empty
    if parameter.default is None:
        (kind,) = (each for each in get_args(kind) if each is not NoneType)
    if get_origin(kind) is tuple:
        kind, text = list[str], f"{text} Repeat it for more."
    option = typer.Option(
        f"--{parameter.name.replace('_', '-')}", help=text, autocompletion=complete
    )
    return Annotated[kind, option], parameter.default
