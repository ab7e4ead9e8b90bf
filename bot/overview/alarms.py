"""Rings the operators when a service is given up or a runner lost, as an edit rings nobody."""

from collections.abc import Iterable

from crewline.bot.commands.order import Parts
from crewline.bot.github import Repository, Thread
from crewline.bot.overview import machines
from crewline.bot.publish.wording import mentions
from crewline.runner.jobs.values import Service, ServiceState
from crewline.runner.machines import Machine


class Alarms:
    def __init__(self, parts: Parts) -> None:
        self._parts = parts
        self._raised: dict[str, float] = {}

    async def look(self, control: Repository, thread: Thread, services: Iterable[Service]) -> None:
        parts = self._parts
        for service in services:
            name, since = service.name, service.since
            if (
                service.state is not ServiceState.FAILED
                or self._raised.get(f"service:{name}") == since
            ):
                continue
            body = (
                f"🔴 `{name}` could not be kept running.\n\n"
                f"{parts.publisher.filter.code(service.reason or '')}\n\n"
                f"Comment `/crew service {name} logs` to see why, and `start` to try again."
            )
            await self._ring(control, thread, f"service:{name}", since, body)

    async def look_at_runners(
        self, control: Repository, thread: Thread, runners: Iterable[Machine]
    ) -> None:
        for each in runners:
            name, since = f"runner:{each.name}", each.away_since or 0
            if each.state == "lost" and self._raised.get(name) != since:
                await self._ring(control, thread, name, since, machines.alarm(each))

    async def _ring(
        self, control: Repository, thread: Thread, name: str, since: float, text: str
    ) -> None:
        parts = self._parts
        body = mentions(await parts.operators.logins(control)) + text
        async with parts.db.write() as tx:
            await parts.publisher.outbox.comment(tx, thread, f"{name}:{since}", body)
        self._raised[name] = since
