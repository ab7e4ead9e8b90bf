"""How a race is read from a comment, and how long it waits."""

from dataclasses import replace

import pytest

from crewline.bot.commands.forms import Form
from crewline.bot.commands.parsing import Call, parse
from crewline.bot.github import Thread
from crewline.bot.pulls.race import rules, wording
from crewline.bot.pulls.race.values import Entrant, Leg, Mishap, Race
from crewline.bot.pulls.values import Change
from crewline.runner.values import Cause, Checkout

VERBS = {
    "do": Form("do <request>"),
    "race": Form(wording.FORM, {"targets": ("claude-code", "codex", "copilot", "pi")}),
}


@pytest.mark.parametrize(
    ("line", "targets", "text"),
    [
        ("race claude-code codex add it", "claude-code codex", "add it"),
        ("Race `Codex`, pi and Copilot - add it", "codex pi copilot", "add it"),
        ("race codex,pi vs. codex/GPT-5:high\nadd it", "codex pi codex/GPT-5:high", "add it"),
        ("race codex pi: codex is named in the docs", "codex pi", "codex is named in the docs"),
        ("race codex pi : codex is named", "codex pi", "codex is named"),
        ("race codex pi code the parser", "codex pi", "code the parser"),
        ("race codex pi pin it", "codex pi", "pin it"),
        ("race codex pi and add it", "codex pi", "and add it"),
        ("race gemini codex add it", "gemini codex", "add it"),
    ],
)
def test_targets_end_where_the_request_begins(line, targets, text):
    assert parse(f"/crew {line}", VERBS).calls == (Call("race", text, {"targets": targets}),)


@pytest.mark.parametrize(
    ("line", "meant"),
    [
        ("race claude/opus codxe add it", "claude-code/opus codex"),
        ("race codex pi copilto add it", "codex pi copilot"),
        ("rcae codex pi add it", "codex pi"),
    ],
)
def test_a_near_miss_gets_a_suggestion(line, meant):
    reading = parse(f"/crew {line}", VERBS)
    assert not reading.calls
    assert [miss.meant for miss in reading.near_misses] == [f"/crew race {meant} …"]


def test_a_race_condition_is_a_request():
    text = "race condition in the cache"
    assert parse(f"/crew {text}", VERBS).calls == (Call("do", text),)


def test_an_entrant_is_cut_off_only_when_it_holds_up_a_pick():
    working = Entrant(1, "codex", "g", "t")
    held = replace(working, cause=Cause.USAGE_LIMIT)
    ready = replace(working, leg=Leg.FINISHED, change=Change("a"), finished_at=100)

    def deadline(entrant, *others):
        race = Race("k", 1, "g", Thread(1, 1), "ada", Checkout("1", "main"), (entrant, *others))
        return rules.deadline(race, entrant, 60)

    assert deadline(working, replace(ready, mishap=Mishap.FAILED)) is None
    assert deadline(held, replace(ready, change=None)) is None
    assert deadline(working, ready, replace(ready, finished_at=130)) == 190
    assert deadline(held, ready, working) == 160
    assert deadline(held, ready, held) == 100
    assert deadline(replace(held, cause=Cause.PAUSED), ready) is None
    assert deadline(replace(working, resumed_at=500), ready) == 560
