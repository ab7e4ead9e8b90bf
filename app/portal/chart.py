"""Laying out stacked bars. Places are percentages, so that the SVG's text keeps its size."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from crewline.runner.spending.commands import RoleSpending, SpendingDay

COLOURS = ("blue", "green", "magenta", "yellow", "cyan", "red")
OTHERS = "other roles"
_GRID_LINES = 4


@dataclass(frozen=True)
class Bar:
    day: str
    series: str
    value: float
    x: float
    y: float
    width: float
    height: float


@dataclass(frozen=True)
class Chart:
    bars: tuple[Bar, ...]
    grid: tuple[tuple[float, float], ...]
    """Each line's `y` and value."""
    total: float


def name_of(spent: RoleSpending) -> str:
    return spent.role or "no role"


def palette(days: Sequence[SpendingDay]) -> dict[str, str]:
    """The colours of the roles that used most, and one for the rest."""
    tokens = Counter[str]()
    for day in days:
        tokens.update({name_of(spent): spent.tokens for spent in day.roles})
    colours = dict(zip((name for name, _ in tokens.most_common()), COLOURS, strict=False))
    return colours | ({OTHERS: "grey"} if len(tokens) > len(COLOURS) else {})


def stacked(days: Sequence[SpendingDay], measure: Callable[[RoleSpending], float]) -> Chart:
    totals = [sum(map(measure, day.roles)) for day in days]
    if not any(totals):
        return Chart((), (), 0)
    step, series, slot = _step(max(totals)), palette(days), 100 / len(days)
    lines = math.ceil(max(totals) / step)
    bars = []
    for index, day in enumerate(days):
        values, y = dict.fromkeys(series, 0.0), 100.0
        for spent in day.roles:
            values[name_of(spent) if name_of(spent) in series else OTHERS] += measure(spent)
        for name, value in values.items():
            if height := 100 * value / (step * lines):
                y -= height
                bars.append(Bar(day.day, name, value, (index + 0.15) * slot, y, 0.7 * slot, height))
    grid = tuple((100 - 100 * line / lines, step * line) for line in range(lines + 1))
    return Chart(tuple(bars), grid, sum(totals))


def _step(highest: float) -> float:
    """A round distance between grid lines, and no less than a cent."""
    least = max(highest / _GRID_LINES, 0.01)
    power = 10.0 ** math.floor(math.log10(least))
    return next(power * factor for factor in (1, 2, 5, 10) if power * factor >= least)
