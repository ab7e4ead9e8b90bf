"""The commands on services."""

import asyncio
import hashlib
import os
import re
import time
from contextlib import suppress

from crewline.runner.errors import NotFound
from crewline.runner.jobs import logs, service_table
from crewline.runner.jobs.commands import (
    ListServices,
    ReadServiceLog,
    RestartService,
    StartService,
    StopService,
)
from crewline.runner.jobs.service_watch import ServiceWatch
from crewline.runner.jobs.values import Service, ServiceState
from crewline.runner.jobs.watchers import Watchers
from crewline.runner.names import unknown
from crewline.runner.pool.drivers import SETTLE_SECONDS
from crewline.runner.pool.parts import Parts
from crewline.runner.settings import ServiceSettings

_SECRET_NAME = re.compile("KEY|TOKEN|SECRET|PASS|CREDENTIAL", re.IGNORECASE)
_SHORTEST_SECRET = 8
_ON_ITS_WAY = (ServiceState.STARTING, ServiceState.RESTARTING, ServiceState.STOPPED)


class Services:
    """Makes the services follow `config.yaml`."""

    def __init__(self, parts: Parts) -> None:
        self.parts = parts
        self.changed = asyncio.Event()
        self.watchers = Watchers(parts, service_table.KIND, ServiceWatch(parts, self._announce))
        self._first_time = True

    async def follow_settings(self) -> None:
        settings = self.parts.settings
        digests = {
            name: hashlib.sha256(repr((settings.sandbox, service)).encode()).hexdigest()
            for name, service in settings.services.items()
        }
        async with self.parts.db.write() as tx:
            await tx.run_many(
                "INSERT OR IGNORE INTO services (name, digest, since) VALUES (?, ?, ?)",
                [(name, digest, time.time()) for name, digest in digests.items()],
            )
            rows = await tx.all("SELECT * FROM services")
            for row in rows:
                name, digest = row["name"], digests.get(row["name"])
                new_chance = self._first_time and row["state"] == ServiceState.FAILED
                if digest != row["digest"] or new_chance:
                    await tx.run("UPDATE services SET digest = ? WHERE name = ?", (digest, name))
                    await service_table.renew(tx, name)
        self._first_time = False
        for row in rows:
            if row["name"] in digests or row["state"] != ServiceState.STOPPED:
                self.watchers.wake(row["name"])

    def secrets(self) -> set[str]:
        return {
            value
            for service in self.parts.settings.services.values()
            for name, value in (
                *service.env.items(),
                *((name, os.environ.get(name, "")) for name in service.pass_env),
            )
            if len(value) >= _SHORTEST_SECRET and _SECRET_NAME.search(name)
        }

    def _announce(self) -> None:
        self.changed.set()
        self.changed = asyncio.Event()


class ServiceCommands:
    def __init__(self, services: Services) -> None:
        self._services = services
        self._parts = services.parts

    async def list_services(self, command: ListServices) -> tuple[Service, ...]:
        rows = {row["name"]: row for row in await self._parts.db.all("SELECT * FROM services")}
        declared = self._parts.settings.services.items()
        return tuple(service_table.service_from(rows[n], each) for n, each in declared if n in rows)

    async def start_service(self, command: StartService) -> Service:
        name, settings = command.service, self._declared(command.service)
        async with self._parts.db.write() as tx:
            row = await service_table.row_of(tx, name)
            if not row["wanted"] or row["state"] == ServiceState.FAILED:
                await tx.run("UPDATE services SET wanted = 1 WHERE name = ?", (name,))
                await service_table.renew(tx, name)
        return await self._settled(name, settings)

    async def restart_service(self, command: RestartService) -> Service:
        name, settings = command.service, self._declared(command.service)
        async with self._parts.db.write() as tx:
            if await tx.one(
                "UPDATE services SET wanted = 1, key = :key WHERE name = :name"
                " AND (:key IS NULL OR key IS NOT :key) RETURNING 1",
                {"name": name, "key": command.key},
            ):
                await service_table.renew(tx, name)
        return await self._settled(name, settings)

    async def stop_service(self, command: StopService) -> Service:
        name, settings = command.service, self._declared(command.service)
        async with self._parts.db.write() as tx:
            await tx.run("UPDATE services SET wanted = 0 WHERE name = ?", (name,))
        return await self._settled(name, settings)

    async def read_service_log(self, command: ReadServiceLog) -> str:
        self._declared(command.service)
        state = self._parts.launcher.places.state
        return logs.tail(state / service_table.KIND / command.service, command.lines)

    def _declared(self, name: str) -> ServiceSettings:
        declared = self._parts.settings.services
        if not declared:
            raise NotFound("There are no services. Declare one under `services` in `config.yaml`.")
        if name not in declared:
            raise unknown("service", name, declared)
        return declared[name]

    async def _settled(self, name: str, settings: ServiceSettings) -> Service:
        """As it stands once it is up, down or has failed, or after a while."""
        db = self._parts.db
        self._services.watchers.wake(name)
        with suppress(TimeoutError):
            async with asyncio.timeout(SETTLE_SECONDS):
                while True:
                    changed, row = self._services.changed, await service_table.row_of(db, name)
                    up = row["launched"] == row["asked"] and row["state"] not in _ON_ITS_WAY
                    if row["state"] == ServiceState.PAUSED:
                        up = self._parts.pause.is_on  # Just after a resume, the row lags.
                    if up if row["wanted"] else row["state"] == ServiceState.STOPPED:
                        break
                    await changed.wait()
        return service_table.service_from(await service_table.row_of(db, name), settings)
