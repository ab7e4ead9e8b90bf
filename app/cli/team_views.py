"""What is declared, instruction files and pages of a diff, as the command line shows them."""

from collections.abc import Iterable, Iterator

from crewline.app.cli.client import Json
from crewline.app.cli.layout import INDENT, fit, paint, table
from crewline.app.terminal import inert
from crewline.runner.phrases import count


def declared(answer: Json, width: int) -> Iterator[str]:
    yield fit(f"defaults: {_fields(answer['defaults'])}", width)
    for role in answer["roles"]:
        yield fit(f"role {role['role']}: {_fields(role, 'role')}", width)
    for group in answer["groups"]:
        yield fit(f"group {group['group']}: {_fields(group, 'group', 'agents')}", width)
        for agent in group["agents"]:
            yield INDENT + fit(f"agent {agent['agent']}: {_fields(agent, 'agent')}", width - 2)


def instruction_files(answer: list[Json], width: int) -> Iterable[str]:
    rows = [(each["name"], ", ".join(each["used_by"]) or "no one") for each in answer]
    return table(rows, width, ("FILE", "GIVEN TO")) if rows else ["No instruction files."]


def instructions(answer: Json, width: int) -> Iterable[str]:
    return [inert(answer["text"])]


def diff_page(answer: Json, width: int) -> Iterator[str]:
    since = f" since {answer['base']}" if answer["base"] else ""
    yield fit(f"{count(answer['changed'], 'file')} changed, {_counts(answer)}{since}", width)
    for file in answer["files"]:
        about = ", ".join(filter(None, (file["status"], file["note"], _counts(file))))
        yield "\n" + paint(fit(f"{file['path']} ({about})", width), bold=True)
        if file["patch"]:
            yield inert(file["patch"])
        if file["more"]:
            yield "… It goes on. --path and --page show the rest."
    if answer["more"]:
        yield "\nThere is another --page."


def _counts(changed: Json) -> str:
    return f"+{changed['added']} -{changed['removed']}"


def _fields(entry: Json, *hidden: str) -> str:
    shown = (
        f"{name} {' + '.join(value) if isinstance(value, list) else value}"
        for name, value in entry.items()
        if value and name not in hidden
    )
    return ", ".join(shown) or "nothing set"
