from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crewline.app.config import parse_config
from crewline.app.config_edit import edited
from crewline.app.topology import changes
from crewline.app.topology.commands import (
    CreateAgent,
    CreateGroup,
    CreateRole,
    EditAgent,
    EditGroup,
    EditRole,
    MoveAgent,
    MoveGroup,
    RemoveAgent,
    RemoveGroup,
)
from crewline.runner.errors import UserError

ANN = """\
      # Leads.
      - id: ann  # the first
        role: coder
"""
BOB = """\
      # Checks.
      - {id: bob, name: 'Bob'}
"""
TEAM = f"""\
  # The team.
  team:
    title: Team  # shown
    agents:
{ANN}{BOB}"""
SPARE = """\
  # For later.
  spare:
"""
FILE = f"""\
# Mine.
groups:
{TEAM}
{SPARE}
# Who does what.
roles:
  coder:
    model: 4.10
    description: |
      Writes.

# The end.
"""


def read(text):
    return parse_config(text, Path("config.yaml"), {})


def after(text, *commands):
    for command in commands:
        text = edited(text, lambda data: changes.apply(command, read(text), data))  # noqa: B023
    return text


@pytest.mark.parametrize(
    ("command", "old", "new"),
    [
        (MoveAgent("bob", 1), ANN + BOB, BOB + ANN),
        (RemoveAgent("ann"), ANN, ""),
        (RemoveAgent("bob"), BOB, ""),
        (CreateAgent("team", "cy", "no"), BOB, BOB + "      - id: cy\n        name: 'no'\n"),
        (CreateAgent("spare", "cy"), SPARE, SPARE + "    agents:\n      - id: cy\n"),
        (EditAgent("bob", "Bo, b", "coder"), "'Bob'", "'Bo, b', role: coder"),
        (EditAgent("bob", name=""), ", name: 'Bob'", ""),
        (EditAgent("ann", role=""), "        role: coder\n", ""),
        (EditGroup("team", "Crew"), "title: Team", "title: Crew"),
        (MoveGroup("spare", 1), f"{TEAM}\n{SPARE}", f"{SPARE}\n{TEAM}"),
        (RemoveGroup("team"), TEAM + "\n", ""),
        (CreateGroup("null", "1.0"), SPARE, SPARE + "\n  'null':\n    title: '1.0'\n"),
        (EditRole("coder", description="A\nB"), "|\n      Writes.", '"A\\nB"'),
        (
            EditRole("coder", workspace="read", instructions=("a.md",)),
            "Writes.\n",
            "Writes.\n    instructions: [a.md]\n    policy:\n      workspace: read\n",
        ),
    ],
    ids=lambda value: type(value).__name__,
)
def test_an_edit_touches_only_its_own_lines_and_comments_go_with_their_entries(command, old, new):
    assert old in FILE
    assert after(FILE, command) == FILE.replace(old, new)


def test_a_loose_comment_outlives_its_neighbours():
    text = "groups:\n  a: {}\n\n  # Loose.\n\n  b: {}\n  c: {}\n"
    assert after(text, RemoveGroup("b"), RemoveGroup("a")) == "groups:\n  # Loose.\n\n  c: {}\n"
    assert "# Loose." in after(text, RemoveGroup("c"), RemoveGroup("b"), RemoveGroup("a"))


LAYOUTS = [
    FILE,
    FILE.replace("\n", "\r\n"),
    FILE.replace("\n      ", "\n    ").replace("    Writes", "      Writes"),
    FILE.rstrip(),
    '{"groups": {"team": {"agents": [\n {"id": "ann"}, # one\n {"id": "bob"}\n]}, "spare": {}}}',
]


@pytest.mark.parametrize("text", LAYOUTS, ids=["block", "crlf", "flush", "no newline", "json"])
@settings(derandomize=True, max_examples=15, deadline=None)
@given(
    name=st.sampled_from(["no", "1.0", "null", "~", "007", "a: b", "#x", "*a", "<<", "🦦", "[x]"])
    | st.text(st.characters(categories=["L", "N", "P", "S"]), min_size=1, max_size=20)
)
def test_any_name_survives_in_any_layout(text, name):
    config = read(
        after(
            text,
            CreateRole("no", description=name),
            CreateAgent("team", "1.0", name, role="no"),
            MoveAgent("1.0", 1),
            RemoveAgent("ann"),
            RemoveAgent("bob"),
            EditGroup("spare", title=name),
        )
    )
    assert [(one.id, one.name, one.role) for one in config.groups["team"].agents] == [
        ("1.0", name, "no")
    ]
    assert config.groups["spare"].title == config.roles["no"].description == name


ANCHORED = """\
roles:
  base: &base
    model: &model opus
  copy: *base
  more:
    <<: *base
    effort: high
  other:
    model: *model
"""


@pytest.mark.parametrize(
    "command",
    [
        EditRole("base", model="x"),
        EditRole("base", effort="x"),
        EditRole("copy", model="x"),
        EditRole("more", model=""),
    ],
)
def test_an_edit_that_an_anchor_would_spread_or_undo_is_refused(command):
    with pytest.raises(UserError, match=r"anchor.*`&base`.*by hand"):
        after(ANCHORED, command)


def test_an_edit_beside_an_anchor_keeps_it():
    text = after(ANCHORED, EditRole("more", model="a"), EditRole("other", model="b"))
    assert text == ANCHORED.replace("    effort", "    model: a\n    effort").replace("*model", "b")
