"""What has been spent, by day and role."""

from dataclasses import dataclass
from datetime import date, timedelta

from crewline.runner.errors import UserError
from crewline.runner.spending import meter
from crewline.runner.spending.commands import ListSpending, RoleSpending, SpendingDay
from crewline.runner.storage import Database

MAX_DAYS = 366


@dataclass(frozen=True)
class SpendingCommands:
    db: Database

    async def list_spending(self, command: ListSpending) -> tuple[SpendingDay, ...]:
        if not 1 <= command.days <= MAX_DAYS:
            raise UserError(f"`days` is from 1 to {MAX_DAYS}.")
        today = date.fromisoformat(await meter.today(self.db))
        days = [str(today - timedelta(back)) for back in reversed(range(command.days))]
        found: dict[str, list[RoleSpending]] = {day: [] for day in days}
        for day, role, tokens, dollars in await self.db.all(
            "SELECT day, role, sum(tokens), sum(dollars) FROM (SELECT * FROM role_spending"
            " UNION ALL SELECT day, role, tokens, dollars FROM runner_spending)"
            " WHERE day BETWEEN ? AND ? GROUP BY day, role",
            (days[0], days[-1]),
        ):
            found[day].append(RoleSpending(role or None, tokens, dollars))
        return tuple(SpendingDay(day, tuple(roles)) for day, roles in found.items())
