"""Whether work that nobody is waiting for should leave what remains to work that somebody is."""

from dataclasses import dataclass

from crewline.runner.assignments import assign
from crewline.runner.pool import roster
from crewline.runner.pool.parts import Parts
from crewline.runner.settings import RunnerSettings
from crewline.runner.spending import meter
from crewline.runner.spending.commands import CheckHeadroom
from crewline.runner.spending.parking import is_limited
from crewline.runner.storage import Reader

NEAR = 0.8


@dataclass(frozen=True)
class Headroom:
    parts: Parts

    async def check_headroom(self, command: CheckHeadroom) -> str | None:
        db, settings = self.parts.db, self.parts.settings
        if self.parts.pause.is_on:
            return "Its work is paused." if self.parts.pause.is_local else "All work is paused."
        if command.group is None:
            integrations = [assign(settings, "", "").integration]
        else:
            integrations = [row["integration"] for row in await roster.addresses(db, command.group)]
        return await shortage(db, settings, integrations)


async def day_shortage(db: Reader, settings: RunnerSettings) -> str | None:
    """Only the day's budget comes back by itself. The others stop the run, which then asks."""
    near = await meter.overrun(db, settings.budgets, None, None, NEAR)
    return f"Today's budget of {near.budget} is nearly used up." if near else None


async def shortage(db: Reader, settings: RunnerSettings, integrations: list[str]) -> str | None:
    if why := await day_shortage(db, settings):
        return why
    for name in integrations:
        if await is_limited(db, name) or await meter.quota_reset(db, name, NEAR):
            return f"`{name}` is at or near its usage limit."
    return None
