import re
import textwrap

import pytest
import typer

from crewline.app import cli
from crewline.app.config import parse_config
from crewline.app.operations import API, OPERATIONS
from crewline.app.setup.manifest import EVENTS, PERMISSIONS
from tests.app.settings_reference import PAGE, current_page

COMMANDS = {
    f"{first} {second}".strip(): command
    for first, top in typer.main.get_command(cli.build()).commands.items()
    for second, command in getattr(top, "commands", {"": top}).items()
}


def test_the_settings_reference_is_current():
    assert PAGE.read_text() == current_page(), "Run `python -m tests.app.settings_reference`."


def test_the_steps_for_an_existing_app_are_true():
    page = PAGE.read_text()
    for needed in [*EVENTS, *(f"{name}: {level}" for name, level in PERMISSIONS.items())]:
        assert f"`{needed}`" in page
    example = textwrap.dedent(re.search(r"```yaml\n( *github:.*?) *```", page, re.DOTALL)[1])
    assert parse_config(example, PAGE, {}).github.operators.users


@pytest.mark.parametrize("verb", COMMANDS)
def test_each_verb_is_documented_with_its_options(verb):
    row = re.search(
        rf"^\| (?:`[^`]*`, )?`crewline {verb}(?![\w-]).*?`",
        PAGE.with_name("cli.md").read_text(),
        re.M,
    )
    options = {name for param in COMMANDS[verb].params for name in param.opts if name[:2] == "--"}
    assert set(re.findall(r"--[\w-]+", row[0])) - {"--json"} == options - {"--json"}


@pytest.mark.parametrize("operation", OPERATIONS, ids=lambda operation: operation.route)
def test_each_route_is_documented_with_its_fields(operation):
    start = f"| `{operation.method} {API}{operation.path}` |"
    page = PAGE.with_name("api.md").read_text()
    (row,) = (line for line in page.splitlines() if line.startswith(start))
    fields = [each.name for each in operation.parameters if operation.place_of(each.name) != "path"]
    assert re.findall(r"`(\w+)`", row.split("|")[2]) == fields
