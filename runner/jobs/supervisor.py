"""Jobs and services, as the runner sees them."""

from crewline.runner.jobs import table
from crewline.runner.jobs.job_commands import JobCommands
from crewline.runner.jobs.job_watch import JobWatch
from crewline.runner.jobs.service_commands import ServiceCommands, Services
from crewline.runner.jobs.watchers import Watchers
from crewline.runner.pool.drivers import Drivers
from crewline.runner.pool.parts import Parts


class Supervisor:
    def __init__(self, parts: Parts, drivers: Drivers) -> None:
        self._db = parts.db
        self._jobs = Watchers(parts, table.KIND, JobWatch(parts, drivers))
        self.services = Services(parts)
        self.commands = (JobCommands(parts, drivers, self._jobs), ServiceCommands(self.services))

    async def adopt(self) -> None:
        for [job] in await self._db.all("SELECT id FROM jobs WHERE ended_at IS NULL"):
            self._jobs.wake(str(job))

    def wake_all(self) -> None:
        self._jobs.wake_all()
        self.services.watchers.wake_all()

    def running_jobs(self) -> int:
        return self._jobs.count()

    def doubt_pane(self, pane: str) -> None:
        self._jobs.doubt_pane(pane)
        self.services.watchers.doubt_pane(pane)

    async def close(self) -> None:
        await self._jobs.close()
        await self.services.watchers.close()
