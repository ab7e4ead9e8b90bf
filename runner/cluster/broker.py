"""The hub's broker, and who may dial it: one NATS account for each runner."""

import asyncio
import logging
import re
import shutil
import signal
import subprocess
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Self

import psutil

from crewline.runner.cluster import broker_config, broker_process
from crewline.runner.cluster.broker_config import MAX_RUNNERS, Address, Keys, Member
from crewline.runner.cluster.certificates import new_certificate
from crewline.runner.cluster.credentials import Credential
from crewline.runner.cluster.link import Link
from crewline.runner.cluster.presence import SILENCE_SECONDS
from crewline.runner.errors import NotFound, UserError
from crewline.runner.files import replace_file

log = logging.getLogger(__name__)

WATCH_SECONDS = 1.0
_PATIENCE_SECONDS = 30
_LOG_BYTES = 8 * 1024 * 1024


class Broker:
    """Only `keys_file` is worth keeping. `close` leaves it running, and `stop_broker` ends it."""

    def __init__(self, folder: Path, url: str, keys_file: Path | None = None) -> None:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._folder = folder
        self._log = folder / "broker.log"
        self._address = Address.of(url)
        self._keys_file = keys_file or folder / "keys.json"
        self._keys = Keys.load(self._keys_file)
        self._child: subprocess.Popen[bytes] | None = None
        self._watch: asyncio.Task[None] | None = None
        self._changing = asyncio.Lock()

    async def start(self) -> None:
        address, folder = self._address, self._folder
        hosts = {address.host, address.local.host}
        pair = new_certificate(self._keys.authority_key, hosts)
        replace_file(folder / "broker.pem", "".join(pair))
        running = broker_process.find_broker(folder)
        if running and broker_process.listens_at(folder) != f"{address.listen}:{address.port}":
            await asyncio.to_thread(broker_process.stop_broker, folder)
        await self._apply()
        self._watch = asyncio.create_task(self._keep_running())

    async def close(self) -> None:
        if self._watch:
            self._watch.cancel()
            await asyncio.wait([self._watch])

    async def __aenter__(self) -> Self:
        await self.start()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    def runners(self) -> dict[str, int]:
        """The number of each that is invited and not revoked."""
        return {name: member.number for name, member in self._keys.members.items()}

    def secrets(self) -> frozenset[str]:
        members = self._keys.members.values()
        return frozenset({self._keys.hub_secret, *(member.secret for member in members)})

    def link(self, name: str, silence: float = SILENCE_SECONDS) -> Link:
        """The hub's end, not yet started."""
        own = replace(self.credential(name), url=self._address.local.url)
        return Link(replace(own, secret=self._keys.hub_secret), "hub", silence)

    def credential(self, name: str) -> Credential:
        member = self._member(name)
        authority = self._keys.authority
        return Credential(self._address.url, authority, name, member.number, member.secret)

    async def invite(self, name: str, *, above: int = 0) -> str:
        """One line for `crewline runner join`, which works at once. Its number is past `above`."""
        async with self._changing:
            self._check_new(name)
            self._keys.last_number = max(self._keys.last_number, above) + 1
            self._keys.members[name] = Member(self._keys.last_number)
            try:
                self._keys.save(self._keys_file)
                await self._apply()
            except BaseException:
                del self._keys.members[name]
                self._keys.save(self._keys_file)
                raise
        return self.credential(name).as_invitation()

    async def revoke(self, name: str) -> None:
        """It is disconnected when this returns. Close the hub's link to it first."""
        async with self._changing:
            number = self._member(name).number
            del self._keys.members[name]
            self._keys.save(self._keys_file)
            await self._apply()
            stored = self._folder / "store" / "jetstream" / broker_config.account_of(number)
            await asyncio.to_thread(shutil.rmtree, stored, ignore_errors=True)

    def _check_new(self, name: str) -> None:
        if not re.fullmatch("[a-z][a-z0-9-]{0,23}", name):
            raise UserError(
                "A runner's name has at most 24 lower-case letters, digits and `-`, "
                "and starts with a letter."
            )
        if name == "hub":
            raise UserError("`hub` is the name of this machine. Choose another.")
        if name in self._keys.members:
            raise UserError(
                f"`{name}` is already invited. For a new credential, first run "
                f"`crewline runner revoke {name}`."
            )
        if len(self._keys.members) >= MAX_RUNNERS:
            raise UserError(f"A hub takes at most {MAX_RUNNERS} runners. Revoke one first.")

    def _member(self, name: str) -> Member:
        if name not in self._keys.members:
            raise NotFound(f"No runner is called `{name}`. `crewline runner list` shows them.")
        return self._keys.members[name]

    async def _apply(self) -> None:
        """Only its log says when a reload is over. A client is let in before that."""
        replace_file(self._folder / "broker.conf", broker_config.render(self._keys, self._address))
        if running := broker_process.find_broker(self._folder):
            sign = "[INF] Reloaded server configuration"
            self._log.write_text("")
            with suppress(psutil.NoSuchProcess):
                running.send_signal(signal.SIGHUP)
            if await self._until_logged(sign):
                return
            # A new one starts from the config, so a revoked runner does not stay connected.
            log.warning("The broker did not reload, and is replaced: %s", self._last_logged())
            await asyncio.to_thread(broker_process.stop_broker, self._folder)
        address = self._address
        self._child = broker_process.launch_broker(self._folder, address.listen, address.port)
        if not await self._until_logged("[INF] Server is ready"):
            await asyncio.to_thread(broker_process.stop_broker, self._folder)
            raise UserError(f"nats-server does not start. {self._log} ends: {self._last_logged()}")

    async def _until_logged(self, sign: str) -> bool:
        with suppress(TimeoutError):
            async with asyncio.timeout(_PATIENCE_SECONDS):
                while self._is_running():
                    text = self._log.read_text(errors="replace")
                    if sign in text or "[ERR] Failed to reload" in text:
                        return sign in text
                    await asyncio.sleep(0.01)
        return False

    def _last_logged(self) -> str:
        return self._log.read_text(errors="replace").strip().rpartition("\n")[2]

    def _is_running(self) -> bool:
        if self._child and self._child.poll() is None:
            return True
        return broker_process.find_broker(self._folder) is not None

    async def _keep_running(self) -> None:
        reported = ""
        while True:
            await asyncio.sleep(WATCH_SECONDS)
            async with self._changing:
                try:
                    if self._is_running():
                        if self._log.stat().st_size > _LOG_BYTES:
                            self._log.write_text("")
                        continue
                    await self._apply()
                except (UserError, OSError) as error:
                    if reported != (reported := str(error)):
                        log.error("The broker cannot be kept running: %s", error)
                else:
                    reported = ""
                    log.warning("The broker had died, and runs again")
