"""Every verb of `crewline`, as its `--help` has it."""

import typer

from crewline.app import cli
from crewline.app.cli.sections import in_sections

from .tables import table


def reference():
    verbs = typer.main.get_command(cli.build()).commands
    sections = []
    for heading, names in in_sections(verbs).items():
        rows = [
            (_usage(f"{name} {second}".strip(), command), _explanation(command))
            for name in names
            for second, command in getattr(verbs[name], "commands", {"": verbs[name]}).items()
        ]
        sections.append(f"## {heading}\n\n{table(('Command', 'What it does'), rows)}")
    return "\n\n".join(sections)


def _usage(name, command):
    return "`" + " ".join(["crewline", name, *map(_form, command.params)]) + "`"


def _form(parameter):
    value = "|".join(map(str, getattr(parameter.type, "choices", ())))
    if parameter.param_type_name == "argument":
        word = value or _name(parameter)
        return f"<{word}>" if parameter.required else f"[{word}]"
    if parameter.is_flag:
        return f"[{_name(parameter)}]"
    value = value or ("N" if parameter.type.name.startswith(("int", "float")) else "…")
    return f"[{_name(parameter)} {value}]"


def _name(parameter):
    if parameter.param_type_name == "argument":
        return (parameter.metavar or parameter.name).strip("[]").lower()
    return "/".join([parameter.opts[0], *parameter.secondary_opts])


def _explanation(command):
    lines = [command.help]
    for parameter in command.params:
        says = parameter.help or ""
        if says == f"Which {parameter.name}." or parameter.name == "as_json":
            continue
        if parameter.default and parameter.default is not True:
            says += f" Default: `{parameter.default}`."
        if says:
            lines.append(f"`{_name(parameter)}`: {says.strip()}")
    return "<br>".join(lines)
