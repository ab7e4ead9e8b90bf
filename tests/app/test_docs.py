import re
import textwrap

from crewline.app.config import parse_config
from crewline.app.setup.manifest import EVENTS, PERMISSIONS
from tests.reference.pages import DOCS

PAGE = DOCS / "configuration.md"


def test_the_steps_for_an_existing_app_are_true():
    page = PAGE.read_text()
    for needed in [*EVENTS, *(f"{name}: {level}" for name, level in PERMISSIONS.items())]:
        assert f"`{needed}`" in page
    example = textwrap.dedent(re.search(r"```yaml\n( *github:.*?) *```", page, re.DOTALL)[1])
    assert parse_config(example, PAGE, {}).github.operators.users
