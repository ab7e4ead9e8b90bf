"""What `crewline status` makes of a pool."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic_core import to_json
from rich.cells import cell_len

from crewline.app.cli import board, layout
from crewline.app.cli.logs import added
from crewline.runner.values import Agent, Group, Progress, Role, Task, Usage

NOW = 10_000


def agent(name, activity, reason=None, **rest):
    return Agent(f"codex.{name}", "g", name, "codex", activity, reason, NOW - 300, 1, None, **rest)


def drawn(group, width=80):
    return list(board.overview([json.loads(to_json(group))], width, NOW))


def test_what_needs_a_person_comes_first():
    agents = (
        agent(
            "otter",
            "working",
            role=Role("builder", "build", icon="🔨"),
            usage=Usage(12_000, 345),
            progress=Progress("Two tests left", "testing", None, None, None, NOW),
        ),
        agent("heron", "waiting", "May I run rm?", attention="It asks a question."),
    )
    held = Task(4, "g", "codex.otter", None, "Tidy", "ada", "queued", NOW - 5, cause="login")
    failed = Task(3, "g", "codex.otter", None, "Fix", "ada", "failed", 1, 1, 2, "No disk", "launch")
    assert drawn(Group("g", "Docs", agents, (held,), failed, paused=True)) == [
        "Needs attention",
        "  ! g is paused, as its agents kept answering each other.",
        "    To let them go on: crewline resume g",
        "  ! heron: It asks a question.",
        "",
        "g  Docs  paused",
        "  AGENT  ROLE      CLI    ACTIVITY  FOR  SPENT",
        "  otter  🔨 build  codex  working   5m   12.3k",
        "      [testing] Two tests left",
        "  heron            codex  waiting   5m",
        "      May I run rm?",
        "  task 4  held    5s      [login] ada: Tidy",
        "  task 3  failed  2h ago  [launch] ada: Fix",
        "      No disk",
    ]


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.text("ab 語🔨\u0301\n\r\t\x1b\x9b\u202e", min_size=1, max_size=300), st.integers(40, 100))
def test_any_text_stays_inert_and_within_the_width(text, width):
    progress = Progress(text, text, text, text, None, NOW)
    noisy = agent(text, "waiting", text, role=Role("r", text), progress=progress, attention=text)
    task = Task(3, "g", "a", None, text, text, "failed", 1, 1, 2, text, "crash")
    for line in drawn(Group("g", text, (noisy,), (), task), width):
        assert line.isprintable()
        assert cell_len(line) <= width


def test_a_narrow_terminal_loses_a_column_before_it_cuts_a_name():
    group = Group("g", "g", (agent("codex.adventurous-salamander", "idle"),), (), None)
    assert drawn(group, 50)[-1] == "  codex.adventurous-salamander  idle      5m"


def test_a_long_text_is_cut_with_a_mark():
    assert layout.paragraph("one two three four five", 12, "  ", most=2) == [
        "  one two",
        "  three fo …",
    ]


@pytest.mark.parametrize(
    ("before", "after", "new"),
    [("abc", "abc", ""), ("abc", "bcde", "de"), ("ab>", "abc>", "c"), ("aa", "aaa", "a")],
)
def test_following_a_screen_prints_only_new_lines(before, after, new):
    assert added(list(before), list(after)) == list(new)
