"""Looks at the service every few seconds, and acts on what it sees."""

import asyncio
import logging
from collections.abc import Awaitable
from contextlib import suppress
from typing import TYPE_CHECKING, NoReturn

from crewline.app.uptime import alarms, incidents
from crewline.app.uptime.commands import Health, State
from crewline.app.uptime.incidents import Incident
from crewline.app.uptime.tether import Tether
from crewline.app.uptime.wakefulness import Wakefulness
from crewline.bot.overview.notes import Note
from crewline.runner import pulse
from crewline.runner.clocks import JUMP_SECONDS, clock_gap

if TYPE_CHECKING:
    from crewline.app.service import Service

log = logging.getLogger(__name__)

LOOK_SECONDS = 5
CUT_OFF_SECONDS = 600
"""How long GitHub may be out of reach before that is an alarm."""
AWAKE_AFTER_SECONDS = 60
"""For the result to be pushed and posted."""


class Watchdog:
    """Its spans of time are sums of looks, so neither sleep nor a jump of the clock adds to one."""

    def __init__(self, service: "Service") -> None:
        self.wedged: str | None = None
        self._service = service
        self._tether = Tether()
        self._incidents = incidents.read(service.home)
        self._wakefulness = Wakefulness()
        self._gap = clock_gap()
        self._opening_for = self._cut_off_for = self._awake_for = self._unroused_for = 0.0
        self._alarm_command: object = ...
        self._full_disk: str | None = None
        self._following: set[asyncio.Future[None]] = set()

    def health(self) -> Health:
        service = self._service
        doing = []
        if working := self._working():
            doing.append(
                f"{working} agents and jobs are at work."
                if working > 1
                else "One agent or job is at work."
            )
        if trouble := self._trouble():
            doing.append(f"Waiting for GitHub. {trouble.rstrip('.')}.")
        warnings = [self._wakefulness.problem, service.bot and service.bot.github.clock.problem]
        return Health(
            State.WEDGED if self.wedged else State.BUSY if doing else State.UP,
            self.wedged or " ".join(doing) or "No agent or job is at work.",
            self._tether.socket is not None,
            self.incidents(),
            tuple(each for each in (self._full_disk, *warnings) if each),
        )

    def incidents(self) -> tuple[Incident, ...]:
        return incidents.recent(self._incidents)

    def incident_notes(self) -> list[Note]:
        return [Note(each.at, each.reason, each.times) for each in self.incidents()]

    def alarm(self, kind: str, text: str) -> None:
        """For trouble that GitHub cannot be counted on to carry. It returns at once."""
        log.warning("%s", text)
        for secret in filter(None, self._service.secrets()):
            text = text.replace(secret, "***")
        command = self._service.config.uptime.alarm_command
        alarms.sound_aside(self._service.home, command, kind, text, log.error)

    async def run(self, tether: Tether) -> NoReturn:
        self._tether, pause = tether, 0.0
        try:
            while True:
                try:
                    self.look(pause)
                except Exception:
                    log.exception("The watchdog could not finish a look")
                pause = min(LOOK_SECONDS, self._service.config.uptime.stall_seconds / 4)
                await asyncio.sleep(pause)
        finally:
            self._wakefulness.release()

    def look(self, elapsed: float) -> None:
        settings = self._service.config.uptime
        self._tether.tell("alive", settings.stall_seconds)
        if settings.alarm_command != self._alarm_command:
            with suppress(OSError):  # A full disk. The next look tries again.
                alarms.remember(self._service.home, settings.alarm_command)
                self._alarm_command = settings.alarm_command
        self._look_for_stalls(elapsed, settings.stall_seconds)
        self._look_at_github(elapsed)
        if self._service.ready.is_set():
            self._look_at_clock()
            self._look_at_disk()
            self._look_for_due_work(elapsed, settings.stall_seconds)
        self._awake_for = AWAKE_AFTER_SECONDS if self._working() else self._awake_for - elapsed
        if settings.keep_awake and self._awake_for > 0:
            self._wakefulness.hold()
        else:
            self._wakefulness.release()

    def _look_for_stalls(self, elapsed: float, limit: float) -> None:
        before, self.wedged = self.wedged, None
        self._opening_for = 0 if self._service.ready.is_set() else self._opening_for + elapsed
        in_outage = self._trouble() is not None
        if step := pulse.stalled(elapsed, limit, in_outage=in_outage):
            self.wedged = f"Its {step.part} stopped advancing, at {step.what}."
        elif self._opening_for > limit + pulse.SLOW_SECONDS:
            self.wedged = "It did not finish starting."
        if self.wedged and not before:
            if self._tether.socket:
                log.error("%s", self.wedged)
                self._tether.tell("wedged", self.wedged)
            else:
                self.alarm("wedged", f"Crewline is wedged, and needs a restart. {self.wedged}")
        elif before and not self.wedged and not self._tether.socket:
            self.alarm("recovered", "Crewline is advancing again.")

    def _look_for_due_work(self, elapsed: float, limit: float) -> None:
        self._unroused_for += elapsed
        if self._unroused_for >= limit / 2:
            self._unroused_for = 0
            self._follow(pulse.rouse())

    def _look_at_github(self, elapsed: float) -> None:
        trouble, was_raised = self._trouble(), self._cut_off_for >= CUT_OFF_SECONDS
        self._cut_off_for = self._cut_off_for + elapsed if trouble else 0
        if self._cut_off_for >= CUT_OFF_SECONDS and not was_raised:
            minutes = CUT_OFF_SECONDS // 60
            self.alarm("github", f"Crewline has had no use of GitHub for {minutes} min. {trouble}")
        elif was_raised and not trouble:
            self.alarm("recovered", "Crewline reaches GitHub again.")

    def _look_at_disk(self) -> None:
        room = self._service.db.room
        if not self._full_disk and room.is_short():
            self._full_disk = f"The disk of {self._service.home.state} is full, so work is paused."
            self.alarm("disk", self._full_disk)
        elif self._full_disk and room.free() >= room.enough:
            self._full_disk = None
            self.alarm("recovered", "The disk has room again, and work goes on.")

    def _look_at_clock(self) -> None:
        before, self._gap = self._gap, clock_gap()
        if abs(moved := self._gap - before) <= JUMP_SECONDS:
            return
        if moved > 0:
            log.info("The machine slept, or its clock was put forward, for %.0f s.", moved)
        else:
            log.info("The clock was put back by %.0f s.", -moved)
        self._service.runner.clock_moved()
        if bot := self._service.bot:
            self._follow(bot.parts.publisher.outbox.clock_moved(moved))

    def _follow(self, work: Awaitable[None]) -> None:
        """Aside, since a look must never wait for the database."""
        self._following.add(task := asyncio.ensure_future(work))
        task.add_done_callback(self._following.discard)

    def _working(self) -> int:
        return self._service.runner.at_work() if hasattr(self._service, "runner") else 0

    def _trouble(self) -> str | None:
        return self._service.bot.github.trouble if self._service.bot else None
