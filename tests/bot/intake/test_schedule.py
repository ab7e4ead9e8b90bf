import pytest
from hypothesis import given
from hypothesis import strategies as st

from crewline.bot.github.limits import Quota
from crewline.bot.intake.schedule import Allowance, Pace, next_polls
from crewline.bot.settings import PollingSettings

SETTINGS = PollingSettings()


@pytest.mark.parametrize(
    ("pace", "remaining", "due"),
    [
        ({}, 5000, 8),
        ({"person_at": -60}, 5000, 1),
        ({"person_at": -3600}, 5000, 8),
        ({"person_at": -60, "webhooks_arrive": True}, 5000, 8),
        ({"nudged": True}, 5000, 0),
        ({"failures": 3}, 5000, 4),
        ({"failures": 5000}, 5000, 60),
        ({"person_at": -60}, 1900, 8),
        ({"person_at": -60, "nudged": True}, 1000, 900),
    ],
)
def test_next_poll_among_twenty_quiet_repositories(pace, remaining, due):
    paces = {id: Pace(polled_at=0) for id in range(1, 21)} | {0: Pace(polled_at=0, **pace)}
    assert next_polls(paces, SETTINGS, Quota(5000, remaining, 900), now=0)[0] == due


@given(st.integers(0, 50), st.integers(0, 2000), st.integers(2, 5))
def test_polls_stay_inside_the_budget(active, quiet, cost):
    paces = [Pace(polled_at=0, person_at=0, requests=cost)] * active + [Pace(polled_at=0)] * quiet
    due = next_polls(dict(enumerate(paces)), SETTINGS, None, now=0)
    per_minute = sum(60 * paces[id].requests / every for id, every in due.items())
    assert per_minute <= SETTINGS.requests_per_minute + 1e-6


def test_a_burst_is_spread_out():
    allowance = Allowance(per_minute=600)
    waits = [allowance.take(now=0) for _ in range(800)]
    assert waits[190] == 0
    assert waits[-1] == pytest.approx(60)
