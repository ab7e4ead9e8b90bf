import pytest

from .flatness import LEEWAY, trends


def rising(name, series):
    samples = [dict.fromkeys(LEEWAY, 100) | {name: value} for value in series]
    return [figure for figure, _, _, is_flat in trends(samples) if not is_flat]


@pytest.mark.parametrize("name", LEEWAY)
def test_steady_growth_fails_and_neither_warming_up_nor_one_spike_does(name):
    assert rising(name, range(10, 210, 10)) == [name]
    assert rising(name, [1, 5, 9, *[10] * 15, 90, 10]) == []
