import time
from datetime import datetime

import pytest

from crewline.runner.integrations import KINDS
from crewline.runner.integrations.signals import Billed, Quota
from crewline.runner.pool.records import Run, Session
from crewline.runner.pool.turns import hear
from crewline.runner.spending.resets import reset_in


def at(moment):
    return moment and datetime.fromisoformat(f"{moment}Z").timestamp()


@pytest.mark.parametrize(
    ("words", "reset"),
    [
        ("You've hit your 5-hour limit · resets 10:17am (UTC)", "2026-12-30 10:17"),
        ("resets 12am (America/New_York)", "2026-12-31 05:00"),
        ("resets 12pm (Asia/Kolkata)", "2026-12-31 06:30"),
        ("resets Jan 2, 3pm (UTC)", "2027-01-02 15:00"),
        ("Try again at Dec 31st, 2026 3:45 PM (UTC).", "2026-12-31 15:45"),
        ("Try again in ~42 min.", "2026-12-30 09:42"),
        ("Please try again in 1 day, 2 hours and 5 minutes", "2026-12-31 11:05"),
        ("Please try again in 1m30s", "2026-12-30 09:01:30"),
        ("Try again in 20ms", None),
        ("resets 9am (UTC)", None),  # It is running late, and is not a day away.
        ("resets 9am (Nowhere/At_All)", None),
        ("resets Feb 31, 9am (UTC)", None),
        ("resets in 9999999 days", None),
        ("Too many requests", None),
    ],
)
def test_a_reset_time_is_read_or_left_unknown(words, reset):
    assert reset_in(words, at("2026-12-30 09:00")) == at(reset)


def test_a_running_total_is_counted_once_across_processes():
    run, counted = Run(1, 1, 0, 0, Session("s", "claude-code"), False), []
    for total in (0, 0.5, 0.5, 0.75, 0, 0.25):
        run, spent = hear(run, Billed(total), now=9)
        counted += [spent.usage.cost] if spent else []
    assert counted == [0.5, 0.25, 0.25]
    assert run.heard_at == 0


def test_the_fullest_window_counts():
    soon = int(time.time()) + 60
    windows = {
        "primary": {"used_percent": 12.5, "resets_at": soon},
        "secondary": {"used_percent": 90, "resets_at": soon + 1},
        "credits": {"used_percent": "all", "resets_at": 10**30},
        "plan_type": "plus",
    }
    record = {"payload": {"type": "token_count", "info": None, "rate_limits": windows}}
    assert list(KINDS["codex"].from_transcript(record)) == [Quota(0.9, soon + 1)]
