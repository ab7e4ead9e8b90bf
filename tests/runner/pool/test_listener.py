from types import SimpleNamespace

import pytest

from crewline.runner.pool.listener import has_fallen_idle


@pytest.mark.parametrize(
    ("since", "now", "idle"),
    [
        (102, 102.1, False),
        (102, 110, True),
        (100.9, 103, False),
        (100.9, 120, True),
        (99, 120, False),
    ],
)
def test_a_turn_that_is_cut_before_its_hook_is_heard_still_ends(since, now, idle):
    run = SimpleNamespace(paste=SimpleNamespace(at=100), heard_at=101)
    assert has_fallen_idle(run, since, now) is idle
