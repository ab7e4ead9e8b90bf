"""What someone meets before they have read anything."""

import re

from crewline.app.cli.sections import in_sections
from tests.app.in_process import run_verb


def test_the_help_begins_with_the_first_steps_and_cuts_nothing(crewline):
    printed = run_verb(crewline, "--help")
    assert re.search(r"\nStarting:\n  start +Run the service", printed)
    assert re.search(r"\n  memory +Search", printed)
    assert "...\n" not in printed.partition("Starting:")[2]
    assert in_sections(["new", "stop"]) == {"Starting": ["stop"], "More": ["new"]}
