"""What is too large for a message, in a link's object stores. Each parcel is taken once."""

import asyncio
import base64
import hashlib
import io
import re
import secrets
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

from nats import errors
from nats.js import JetStreamContext, api
from nats.js.errors import APIError, NotFoundError, ServiceUnavailableError
from nats.js.object_store import ObjectStore

from crewline.runner.cluster.dialling import FAILURES
from crewline.runner.errors import NotFound, TooLarge, UserError

MIB = 1024 * 1024
_CHUNK_BYTES = 256 * 1024
_STORE_FAILED = 10077

Value = TypeVar("Value")


@dataclass(frozen=True)
class Bucket:
    name: str
    storage: api.StorageType
    max_bytes: int
    seconds: float
    """The broker sweeps what nobody has taken by then."""

    @property
    def stream(self) -> str:
        return f"OBJ_{self.name}"


BODIES = Bucket("bodies", api.StorageType.MEMORY, 192 * MIB, 300)
"""In memory, since a command may hold a credential."""
FILES = Bucket("files", api.StorageType.FILE, 8192 * MIB, 3600)


class Parcels:
    def __init__(self, jetstream: JetStreamContext, bucket: Bucket) -> None:
        self._jetstream = jetstream
        self._bucket = bucket
        self._store = ObjectStore(bucket.name, bucket.stream, jetstream)

    async def create(self) -> None:
        bucket = self._bucket
        await self._jetstream.create_object_store(
            bucket.name, storage=bucket.storage, max_bytes=bucket.max_bytes, ttl=bucket.seconds
        )

    async def put(self, content: io.BufferedIOBase) -> str:
        name = secrets.token_hex(16)
        meta = api.ObjectMeta(options=api.ObjectMetaOptions(max_chunk_size=_CHUNK_BYTES))

        def upload() -> Awaitable[object]:
            content.seek(0)
            return self._store.put(name, content, meta)

        try:
            await _across_reload(upload)
        except APIError as error:
            if error.err_code != _STORE_FAILED:
                raise
            raise TooLarge(
                f"The hub's broker has no room for it ({error.description}). It holds "
                f"{self._bucket.max_bytes // MIB:,} MiB of {self._bucket.name} for each runner."
            ) from None
        return name

    async def take(self, name: str, into: io.BufferedIOBase, limit: int) -> None:
        try:
            await self._read(name, into, limit)
        except NotFoundError:
            raise NotFound("The file that was sent is no longer with the hub's broker.") from None
        finally:
            await self.discard(name)

    async def discard(self, name: str) -> None:
        with suppress(*FAILURES):
            await _across_reload(partial(self._store.delete, name))

    async def _read(self, name: str, into: io.BufferedIOBase, limit: int) -> None:
        """`ObjectStore.get` believes the sender's size, and leaks a consumer when cancelled."""
        if not re.fullmatch("[0-9a-f]{32}", name):
            raise NotFoundError
        info = await _across_reload(partial(self._store.get_info, name))
        if not isinstance(info.size, int) or not re.fullmatch(r"\w+", str(info.nuid), re.ASCII):
            raise NotFoundError
        if info.size > limit:
            raise TooLarge(f"What was sent has {info.size:,} bytes, and the limit is {limit:,}.")
        subject = f"$O.{self._bucket.name}.C.{info.nuid}"
        digest, left, after = hashlib.sha256(), info.size, 0
        read = partial(self._jetstream.get_msg, self._bucket.stream)
        while left > 0:
            chunk = await _across_reload(partial(read, after + 1, subject, direct=True, next=True))
            data, after = (chunk.data or b"")[:left], chunk.seq or after + 1
            left -= len(data)
            digest.update(data)
            await asyncio.to_thread(into.write, data)
        if info.digest != f"SHA-256={base64.urlsafe_b64encode(digest.digest()).decode()}":
            raise UserError("What was sent arrived damaged.")


async def _across_reload(request: Callable[[], Awaitable[Value]]) -> Value:
    """While an invitation reloads the broker, its store answers nobody for a moment."""
    for pause in (0.05, 0.25, 1, 3):
        with suppress(ServiceUnavailableError, errors.NoRespondersError, errors.TimeoutError):
            return await request()
        await asyncio.sleep(pause)
    return await request()
