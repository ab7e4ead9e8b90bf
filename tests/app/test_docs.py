import re
import textwrap

import pytest
import typer

from crewline.app import cli
from crewline.app.config import parse_config
from crewline.app.setup.manifest import EVENTS, PERMISSIONS
from tests.app.settings_reference import PAGE, current_page

COMMANDS = typer.main.get_command(cli.build()).commands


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
    row = re.search(rf"^\| `crewline {verb}\b.*?`", PAGE.with_name("cli.md").read_text(), re.M)
    options = {name for param in COMMANDS[verb].params for name in param.opts if name[:2] == "--"}
    assert set(re.findall(r"--[\w-]+", row[0])) == options
