import re
from pathlib import Path

from crewline.app.config import parse_config

PAGE = Path(__file__).parents[3] / "docs/topics/triggers.md"


def test_the_examples_are_valid():
    labels, schedules = (
        parse_config(example, PAGE, {})
        for example in re.findall(r"```yaml\n(.*?)```", PAGE.read_text(), re.DOTALL)
    )
    assert labels.github.labels and schedules.schedules
