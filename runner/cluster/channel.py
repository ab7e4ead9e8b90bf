"""Messages between a hub and one runner: in order and once each, or else a break that both see.

Each direction is a JetStream work queue in the broker's memory. An ack deletes a message and none
is delivered twice, so a credential in one touches no disk and no command is repeated.
"""

import asyncio
import logging
import time
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from nats.aio.client import Client
from nats.aio.msg import Msg
from nats.errors import SlowConsumerError
from nats.js import api
from nats.js.errors import APIError

from crewline.runner.cluster import codec, dialling
from crewline.runner.cluster.credentials import Credential
from crewline.runner.cluster.dialling import FAILURES, Side
from crewline.runner.cluster.parcels import BODIES, FILES, MIB, Parcels
from crewline.runner.cluster.presence import BEATS_IN_SILENCE, SILENCE_SECONDS, Presence, Stamp
from crewline.runner.errors import UserError
from crewline.runner.waking import woken_or_after

log = logging.getLogger(__name__)

QUEUE_BYTES = 64 * MIB
REDIAL_SECONDS = 1.0


class Head(NamedTuple):
    kind: str
    call: int
    command: str = ""
    parcel: str = ""
    """Where the body is, if it is not in the message."""


_Line = tuple[Stamp, Head]


class Channel:
    def __init__(
        self,
        credential: Credential,
        side: Side,
        silence: float,
        on_message: Callable[[Head, bytes], None],
        on_stale: Callable[[Head], None],
        on_change: Callable[[], None],
    ) -> None:
        self._credential = credential
        self._side = side
        self._other = "runner" if side == "hub" else "hub"
        self._on_message, self._on_stale, self._on_change = on_message, on_stale, on_change
        self._presence = Presence(silence)
        self._announced = ("", "", False)
        self._ready = False
        self._due = asyncio.Event()
        self._new_client()
        self.trouble: UserError | None = None

    @property
    def present(self) -> bool:
        return self._presence.present

    @property
    def is_listening(self) -> bool:
        return self._ready and self._client.is_connected

    async def run(self) -> None:
        """nats-py redials by itself, except after the broker has thrown it out."""
        while True:
            try:
                await self._dial()
                await self._keep_beating()
            except Exception as error:
                await self._failed(error)
            finally:
                await self._take_leave()
            await asyncio.sleep(REDIAL_SECONDS)
            self._new_client()

    async def send(self, head: Head, body: bytes) -> None:
        line = codec.encode(_Line, (self._presence.stamp(_now()), head))
        subject, receipts = f"to.{self._other}", f"inbox.{self._side}.stored"
        try:
            await self._client.publish(subject, b"%b\n%b" % (line, body), receipts)
        except FAILURES:
            self.break_off()

    def break_off(self) -> None:
        """A message may be lost, so both ends must stop waiting and meet anew."""
        self._presence.renew()
        self._announce()

    def _new_client(self) -> None:
        self._client = Client()
        self._jetstream = self._client.jetstream(timeout=SILENCE_SECONDS)
        self.bodies = Parcels(self._jetstream, BODIES)
        self.files = Parcels(self._jetstream, FILES)

    async def _dial(self) -> None:
        client = self._client
        await client.connect(
            **dialling.options(self._credential, self._side),
            max_reconnect_attempts=-1,
            reconnect_time_wait=REDIAL_SECONDS,  # type: ignore[arg-type]
            ping_interval=5,
            error_cb=self._failed,
            disconnected_cb=self._disconnected,
            reconnected_cb=self._reconnected,
        )
        await client.subscribe(f"beat.{self._side}", cb=self._hear_beat, pending_bytes_limit=MIB)
        await client.subscribe(f"for.{self._side}", cb=self._hear, pending_bytes_limit=QUEUE_BYTES)
        await client.subscribe(f"inbox.{self._side}.stored", cb=self._hear_receipt)

    async def _keep_beating(self) -> None:
        while not self._client.is_closed:
            self._presence.check(_now())
            self._announce()
            self._due.clear()
            if self._client.is_connected:
                if not self._ready:
                    await self._prepare()
                await self._beat(self._presence.stamp(_now()))
            await woken_or_after(self._due, self._presence.silence / BEATS_IN_SILENCE)

    async def _beat(self, stamp: Stamp) -> None:
        await self._client.publish(f"beat.{self._other}", codec.encode(Stamp, stamp))

    async def _prepare(self) -> None:
        """A broker that has restarted has no queues. The runner waits for the hub's beat."""
        if self._side == "hub":
            # nats-server counts a stream that is created again against the account's limits.
            there = {stream.config.name for stream in await self._jetstream.streams_info()}
            for side in ("hub", "runner"):
                if side not in there:
                    await self._create_queue(side)
                await self._create_consumer(side)
            for bucket, parcels in ((BODIES, self.bodies), (FILES, self.files)):
                if bucket.stream not in there:
                    await parcels.create()
            await self._jetstream.purge_stream(BODIES.stream)
        self._ready, self.trouble = True, None

    async def _create_queue(self, side: str) -> None:
        await self._jetstream.add_stream(
            name=side,
            subjects=[f"to.{side}"],
            storage=api.StorageType.MEMORY,
            retention=api.RetentionPolicy.WORK_QUEUE,
            discard=api.DiscardPolicy.NEW,
            max_bytes=QUEUE_BYTES,
            max_age=2 * SILENCE_SECONDS,
        )

    async def _create_consumer(self, side: str) -> None:
        await self._jetstream.add_consumer(
            side,
            durable_name=side,
            deliver_subject=f"for.{side}",
            ack_policy=api.AckPolicy.EXPLICIT,
            ack_wait=2 * SILENCE_SECONDS,
            max_deliver=1,
        )

    async def _take_leave(self) -> None:
        self._ready = False
        self.break_off()
        if self._client.is_connected:
            # A new incarnation that never answers, so the peer need not wait out the silence.
            with suppress(*FAILURES):
                await self._beat(self._presence.stamp(_now())._replace(receiver="", echo=0))
        await dialling.hang_up(self._client)

    async def _hear_beat(self, message: Msg) -> None:
        if self._ready:
            stamp = codec.decode(Stamp, message.data)
            if self._side == "runner":
                self._presence.silence = stamp.silence
            self._presence.hear_beat(stamp, _now())
            self._announce()

    async def _hear(self, message: Msg) -> None:
        await message.ack()
        line, _, body = message.data.partition(b"\n")
        stamp, head = codec.decode(_Line, line)
        current = self._ready and self._presence.hear(stamp, _now())
        self._announce()
        if current:
            self._on_message(head, body)
        else:
            self._on_stale(head)

    async def _hear_receipt(self, message: Msg) -> None:
        if self.present and (not message.data or b'"error"' in message.data):
            log.warning("The broker did not store a message: %s", message.data or "no queue")
            self._ready = False
            self.break_off()

    def _announce(self) -> None:
        state = (self._presence.own, self._presence.peer, self._presence.present)
        if state != self._announced:
            was_present, self._announced = self._announced[2], state
            self._due.set()
            if was_present or self.present:
                self._on_change()

    async def _disconnected(self) -> None:
        self._ready = False
        self.break_off()

    async def _reconnected(self) -> None:
        self._due.set()

    async def _failed(self, error: Exception) -> None:
        name = self._credential.name
        if isinstance(error, SlowConsumerError):
            self.break_off()
        elif not isinstance(error, FAILURES):
            # Its text could quote a message.
            log.warning("The link of `%s` met a %s", name, type(error).__name__)
            self.break_off()
        elif isinstance(error, APIError):
            log.warning("The broker refuses the queues of `%s`: %s", name, error)
        elif not self._client.is_closed:
            trouble = dialling.explain(error, self._credential)
            # On the hub, the broker's keeper says it once for all links.
            if self._side == "runner" and type(trouble) is not type(self.trouble):
                log.warning("%s", trouble)
            self.trouble = trouble


def _now() -> float:
    """Time asleep counts, or a laptop would wake up and run yesterday's command."""
    return time.clock_gettime(getattr(time, "CLOCK_BOOTTIME", time.CLOCK_MONOTONIC))
