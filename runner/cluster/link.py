"""Commands, files and byte streams between the hub and one runner. Both ends are alike."""

import asyncio
import io
import itertools
import logging
from collections.abc import Awaitable, Callable, Coroutine, Iterable
from contextlib import AbstractAsyncContextManager, suppress
from pathlib import Path
from typing import Any, Self, TypeVar, cast

from nats.errors import Error as NatsError

from crewline.runner.cluster import codec
from crewline.runner.cluster.channel import Channel, Head
from crewline.runner.cluster.credentials import Credential
from crewline.runner.cluster.dialling import Side
from crewline.runner.cluster.parcels import FILES, MIB
from crewline.runner.cluster.presence import SILENCE_SECONDS
from crewline.runner.cluster.tunnels import Opener, Streams, Tunnels
from crewline.runner.commands import Command, Result
from crewline.runner.dispatch import handlers_of
from crewline.runner.errors import TooLarge, Unreachable, UserError

log = logging.getLogger(__name__)

MAX_BODY_BYTES = 64 * MIB
MAX_FILE_BYTES = FILES.max_bytes // 2
MAX_CALLS = 2048
INLINE_BYTES = 256 * 1024
GRACE_SECONDS = 5.0
"""A command whose caller is gone may finish in this time, and is cancelled after it."""

Handler = Callable[[Any], Awaitable[Any]]
Value = TypeVar("Value")


class PeerFailed(UserError):
    """The other machine met a fault of its own, or sent what cannot be read."""


class Link:
    """Serve first, then `start` it or enter it. It dials in the background, for ever."""

    def __init__(
        self, credential: Credential, side: Side = "runner", silence: float = SILENCE_SECONDS
    ) -> None:
        self.name = credential.name
        self.number = credential.number
        self.outgoing: Callable[[Any], Any] = lambda value: value
        """Every command, answer and error message passes through it on its way out."""
        self._peer = f"The runner `{self.name}`" if side == "hub" else "The hub"
        self._channel = Channel(credential, side, silence, self._receive, self._drop, self._changed)
        self._handlers: dict[str, tuple[type, Handler]] = {}
        self._callbacks: list[Callable[[], object]] = []
        self._arrived = asyncio.Event()
        self._numbers = itertools.count(1)
        self._replies: dict[int, asyncio.Future[tuple[Head, bytes]]] = {}
        self._serving: dict[int, asyncio.Task[None]] = {}
        self._errands: set[asyncio.Task[Any]] = set()
        self._tasks: set[asyncio.Task[Any]] = set()
        # Locks are fair, so these keep calls in order while a large one is on its way.
        self._sending, self._starting = asyncio.Lock(), asyncio.Lock()
        self._meeting = 0
        self._tunnels = Tunnels(self.call)
        self.serve_commands(Tunnels.COMMANDS, self._tunnels.execute)

    @property
    def present(self) -> bool:
        """The peer has been heard lately, and has heard this end."""
        return self._channel.present

    @property
    def is_listening(self) -> bool:
        """This end has its broker, so a silence is the peer's."""
        return self._channel.is_listening

    @property
    def trouble(self) -> UserError | None:
        """Why this end has no connection to the broker, such as a revoked credential."""
        return self._channel.trouble

    def start(self) -> None:
        self._spawn(self._channel.run())

    async def close(self) -> None:
        while self._tasks:
            for task in self._tasks:
                task.cancel()
            # Then again, since Python 3.11 can lose a cancellation in the client's `wait_for`.
            await asyncio.wait(self._tasks, timeout=1)

    async def __aenter__(self) -> Self:
        self.start()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def until_present(self) -> None:
        while not self.present:
            await self._arrived.wait()

    def on_change(self, callback: Callable[[], object]) -> None:
        """Called, and not awaited, when the peer comes or goes. A restart is both."""
        self._callbacks.append(callback)

    def serve(self, *owners: object) -> None:
        """Each public method handles the type that its `command` parameter is annotated with."""
        for kind, handler in handlers_of(*owners).items():
            self.serve_commands([kind], handler)

    def serve_commands(self, types: Iterable[type], execute: Handler) -> None:
        """A later handler of a type replaces an earlier one."""
        self._handlers |= {codec.name_of(kind): (kind, execute) for kind in types}

    async def call(self, command: Command[Result]) -> Result:
        """Raises the peer's `UserError`, or `Unreachable`. Cancelling it cancels the command."""
        self._require_presence()
        kind: type = type(command)
        head = Head("call", next(self._numbers), codec.name_of(kind))
        body = self._checked(codec.encode(kind, self.outgoing(command)))
        reply = self._replies[head.call] = asyncio.get_running_loop().create_future()
        meeting = self._meeting
        try:
            async with self._sending:
                await self._send(head, body, meeting)
            answer, body = await reply
        except asyncio.CancelledError:
            self._spawn(self._send(Head("cancel", head.call), b"", meeting))
            raise
        finally:
            del self._replies[head.call]
        if answer.kind == "gone":
            raise self._gone()
        body = await self._body(answer, body)
        try:
            if answer.kind == "error":
                raise codec.decode_error(body)
            return cast(Result, codec.decode(codec.result_of(kind), body))
        except ValueError:
            raise PeerFailed(
                f"{self._peer} gave an answer to {kind.__name__} that cannot be read. "
                "Both machines need the same version of Crewline."
            ) from None

    async def put_file(self, path: Path) -> str:
        """The name for the peer's `take_file`. What is not taken in an hour is swept."""
        if (size := path.stat().st_size) > MAX_FILE_BYTES:
            raise TooLarge(
                f"{path.name} has {size // MIB:,} MiB, and at most {MAX_FILE_BYTES // MIB:,} "
                "can go to another machine."
            )
        with path.open("rb") as file:
            return await self._while_present(lambda: self._channel.files.put(file))

    async def take_file(self, name: str, into: Path, limit: int) -> None:
        """Write it to `into`, all or nothing, and delete it from the broker."""
        draft = into.with_name(f".arriving-{self.number}-{next(self._numbers)}")
        try:
            with draft.open("wb") as file:
                await self._while_present(lambda: self._channel.files.take(name, file, limit))
            draft.replace(into)
        finally:
            draft.unlink(missing_ok=True)

    async def discard_file(self, name: str) -> None:
        """For one that will not be taken after all. It never fails."""
        with suppress(Unreachable):
            await self._while_present(lambda: self._channel.files.discard(name))

    def tunnel(self, command: Command[None]) -> AbstractAsyncContextManager[Streams]:
        """A reader and a writer, joined to those that the peer opens for this command.

        Entering raises what the opener raised. The reader ends when the peer's does, or it goes.
        """
        return self._tunnels.open(command)

    def serve_tunnels(self, kind: type, opener: Opener) -> None:
        """`opener(command)` is an async context manager that gives a reader and a writer."""
        self._tunnels.serve(kind, opener)

    async def _send(self, head: Head, body: bytes, meeting: int) -> None:
        """Nothing is sent once the meeting that it belongs to is over."""
        if len(body) > INLINE_BYTES and meeting == self._meeting:
            parcel = await self._while_present(lambda: self._channel.bodies.put(io.BytesIO(body)))
            head, body = head._replace(parcel=parcel), b""
        if meeting == self._meeting:
            await self._channel.send(head, body)

    async def _body(self, head: Head, body: bytes) -> bytes:
        if not head.parcel:
            return body
        whole, bodies = io.BytesIO(), self._channel.bodies
        await self._while_present(lambda: bodies.take(head.parcel, whole, MAX_BODY_BYTES))
        return whole.getvalue()

    def _receive(self, head: Head, body: bytes) -> None:
        if head.kind == "call":
            if head.call not in self._serving:
                self._serving[head.call] = self._spawn(self._answer(head, body, self._meeting))
        elif head.kind == "cancel":
            if task := self._serving.pop(head.call, None):
                task.cancel()
        elif (reply := self._replies.get(head.call)) and not reply.done():
            reply.set_result((head, body))
        else:
            self._drop(head)

    def _drop(self, head: Head) -> None:
        if head.parcel:
            self._spawn(self._channel.bodies.discard(head.parcel))

    async def _answer(self, head: Head, body: bytes, meeting: int) -> None:
        try:
            try:
                result = await self._execute(head, body)
                await self._send(Head("result", head.call), result, meeting)
            except Exception as error:
                refusal = codec.encode_error(self._for_caller(error, head))
                await self._send(Head("error", head.call), refusal, meeting)
        finally:
            if meeting == self._meeting:
                self._serving.pop(head.call, None)

    async def _execute(self, head: Head, body: bytes) -> bytes:
        if head.command not in self._handlers:
            self._drop(head)
            raise UserError(f"{head.command[-200:].rpartition('.')[2]} is not served on this link.")
        if len(self._serving) > MAX_CALLS:
            self._drop(head)
            raise TooLarge(f"One link carries at most {MAX_CALLS:,} commands at a time.")
        kind, handler = self._handlers[head.command]
        async with self._starting:
            body = await self._body(head, body)
        try:
            command = codec.decode(kind, body)
        except ValueError:
            raise PeerFailed(
                f"{kind.__name__} cannot be read. Both machines need the same version of Crewline."
            ) from None
        answer = self.outgoing(await handler(command))
        return self._checked(codec.encode(codec.result_of(kind), answer))

    def _for_caller(self, error: Exception, head: Head) -> UserError:
        if isinstance(error, UserError):
            error.args = self.outgoing(error.args)
            return error
        command = head.command.rpartition(".")[2]
        log.error("%s failed on the link of `%s`", command, self.name, exc_info=error)
        here = f"the runner `{self.name}`" if self._peer == "The hub" else "the hub"
        return PeerFailed(f"{command} failed on {here}. `crewline logs` there shows the cause.")

    async def _while_present(self, work: Callable[[], Coroutine[Any, Any, Value]]) -> Value:
        self._require_presence()
        errand = self._spawn(work())
        self._errands.add(errand)
        try:
            return await errand
        except asyncio.CancelledError:
            if (caller := asyncio.current_task()) and caller.cancelling():
                raise
            raise self._gone() from None
        except NatsError as error:
            raise Unreachable(f"{self._peer} cannot be reached: {error}") from None
        finally:
            self._errands.discard(errand)

    def _changed(self) -> None:
        self._meeting += 1
        for reply in self._replies.values():
            if not reply.done():
                reply.set_result((Head("gone", 0), b""))
        for errand in self._errands:
            errand.cancel()
        for task in self._serving.values():
            asyncio.get_running_loop().call_later(GRACE_SECONDS, task.cancel)
        self._serving.clear()
        self._tunnels.cut()
        (self._arrived.set if self.present else self._arrived.clear)()
        for callback in self._callbacks:
            try:
                callback()
            except Exception:
                log.exception("A watcher of the link of `%s` failed", self.name)

    def _require_presence(self) -> None:
        if not self.present:
            raise Unreachable(f"{self._peer} is not connected.")

    def _gone(self) -> Unreachable:
        return Unreachable(f"{self._peer} went away before it answered.")

    def _checked(self, body: bytes) -> bytes:
        if len(body) > MAX_BODY_BYTES:
            raise TooLarge(
                f"At most {MAX_BODY_BYTES // MIB} MiB go between machines in one command or answer."
            )
        return body

    def _spawn(self, work: Coroutine[Any, Any, Value]) -> asyncio.Task[Value]:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task
