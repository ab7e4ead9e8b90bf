"""Rings the operators when a service is given up, since an edit of the overview rings nobody."""

from collections.abc import Iterable

from crewline.bot.commands.order import Parts
from crewline.bot.github import Repository, Thread
from crewline.runner.jobs.values import Service, ServiceState


class Alarms:
    def __init__(self, parts: Parts) -> None:
        self._parts = parts
        self._raised: dict[str, float] = {}

    async def look(self, control: Repository, thread: Thread, services: Iterable[Service]) -> None:
        parts = self._parts
        for service in services:
            name, since = service.name, service.since
            if service.state is not ServiceState.FAILED or self._raised.get(name) == since:
                continue
            mentions = "".join(f"@{login} " for login in await parts.operators.logins(control))
            body = (
                f"{mentions}🔴 `{name}` could not be kept running.\n\n"
                f"{parts.publisher.filter.code(service.reason or '')}\n\n"
                f"Comment `/crew service {name} logs` to see why, and `start` to try again."
            )
            async with parts.db.write() as tx:
                await parts.publisher.outbox.comment(tx, thread, f"service:{name}:{since}", body)
            self._raised[name] = since
