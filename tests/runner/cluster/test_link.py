import asyncio
import random
import socket
from contextlib import asynccontextmanager
from dataclasses import dataclass

import pytest

from crewline.runner.cluster import link as link_module
from crewline.runner.cluster.link import Link, PeerFailed
from crewline.runner.commands import Command
from crewline.runner.errors import NotFound, TooLarge, Unreachable, UserError
from crewline.runner.shipping.values import PushRefused, Refusal
from tests.support.waiting import eventually


@dataclass(frozen=True)
class Echo(Command[bytes | None]):
    data: bytes | None


@dataclass(frozen=True)
class Fail(Command[None]):
    how: str


@dataclass(frozen=True)
class Hang(Command[None]):
    pass


@dataclass(frozen=True)
class Attach(Command[None]):
    pane: str


class Served:
    def __init__(self):
        self.echoed = []
        self.hanging = 0

    async def echo(self, command: Echo):
        self.echoed.append(command.data)
        return command.data

    async def fail(self, command: Fail):
        if command.how == "push":
            raise PushRefused(Refusal.SECRET, "It holds a secret.")
        raise KeyError("a private detail")

    async def hang(self, command: Hang):
        self.hanging += 1
        try:
            await asyncio.Event().wait()
        finally:
            self.hanging -= 1


async def stored(link):
    """How many messages each of the account's streams holds."""
    streams = await link._channel._jetstream.streams_info()
    return {stream.config.name: stream.state for stream in streams}


async def test_calls_keep_their_order_bytes_and_errors_and_leave_nothing(links, monkeypatch):
    hub, runner = links
    runner.serve(served := Served())
    hub.serve(Served())
    large = random.Random(1).randbytes(1_500_000)
    sent = [b"\xff\x00\n", large, None, b"", *(b"%d" % n for n in range(50))]

    assert await asyncio.gather(*(hub.call(Echo(data)) for data in sent)) == sent
    assert served.echoed == sent
    assert await runner.call(Echo(large)) == large

    with pytest.raises(PushRefused, match=r"^It holds a secret\.$") as refused:
        await hub.call(Fail("push"))
    assert refused.value.reason is Refusal.SECRET
    with pytest.raises(PeerFailed, match="Fail failed on the hub") as failed:
        await runner.call(Fail("bug"))
    assert "private" not in str(failed.value)
    with pytest.raises(UserError, match="Attach is not served"):
        await runner.call(Attach("x"))
    monkeypatch.setattr(link_module, "MAX_BODY_BYTES", 1000)
    with pytest.raises(TooLarge):
        await hub.call(Echo(large))

    hanging = asyncio.create_task(hub.call(Hang()))
    await eventually(lambda: served.hanging)
    assert await hub.call(Echo(b"beside")) == b"beside"
    hanging.cancel()
    await eventually(lambda: not served.hanging)

    async def nothing_rests():
        state = await stored(hub)
        return state["hub"].messages == state["runner"].messages == 0 and (
            state["OBJ_bodies"].bytes < 4000
        )

    await eventually(nothing_rests)


async def test_a_file_is_taken_once_and_within_its_limit(links, tmp_path):
    source, target = tmp_path / "source", tmp_path / "in" / "target"
    target.parent.mkdir()
    for content in (b"", random.Random(2).randbytes(700_000)):
        source.write_bytes(content)
        name = await links.runner.put_file(source)
        await links.hub.take_file(name, target, len(content))
        assert target.read_bytes() == content
    target.unlink()

    for missing in (name, "a name > with spaces"):
        with pytest.raises(NotFound):
            await links.hub.take_file(missing, target, 10**6)
    with pytest.raises(TooLarge, match="700,000"):
        await links.runner.take_file(await links.hub.put_file(source), target, 699_999)
    await links.hub.discard_file(await links.hub.put_file(source))
    assert not list(target.parent.iterdir())
    assert (await stored(links.hub))["OBJ_files"].bytes < 4000


async def test_a_tunnel_holds_back_a_fast_writer_and_ends_with_either_side(links):
    far_ends, closed = asyncio.Queue(), []

    @asynccontextmanager
    async def attach(command):
        if command.pane == "missing":
            raise NotFound("No such pane.")
        near, far = socket.socketpair()
        far_ends.put_nowait(await asyncio.open_connection(sock=far))
        try:
            yield await asyncio.open_connection(sock=near)
        finally:
            closed.append(command.pane)

    links.runner.serve_tunnels(Attach, attach)
    links.runner.serve(Served())
    with pytest.raises(NotFound, match="No such pane"):
        async with links.hub.tunnel(Attach("missing")):
            pass

    flood = random.Random(3).randbytes(3_000_000)
    async with links.hub.tunnel(Attach("flood")) as (reader, writer):
        far_reader, far_writer = await far_ends.get()
        far_writer.write(flood)
        for _ in range(60):  # enough round trips to carry all of it
            await links.hub.call(Echo(None))
        assert far_writer.transport.get_write_buffer_size() > 1_000_000
        far_writer.close()
        assert await reader.read() == flood

    async with links.hub.tunnel(Attach("keys")) as (reader, writer):
        far_reader, far_writer = await far_ends.get()
        writer.write(b"\x03last words")
    assert await far_reader.read() == b"\x03last words"
    far_writer.close()

    async with links.hub.tunnel(Attach("cut")) as (reader, writer):
        await links.runner.close()
        assert await reader.read() == b""
    assert sorted(closed) == ["cut", "flood", "keys"]


async def test_a_peer_that_goes_fails_its_calls_and_never_runs_them_later(
    broker, links, monkeypatch
):
    monkeypatch.setattr(link_module, "GRACE_SECONDS", 0)
    hub, runner = links
    runner.serve(before := Served())
    hub.serve(on_hub := Served())
    changes = []
    hub.on_change(lambda: changes.append(hub.present))
    down, up = asyncio.create_task(hub.call(Hang())), asyncio.create_task(runner.call(Hang()))
    await eventually(lambda: before.hanging and on_hub.hanging)

    # As after a kill: it says no goodbye, and the hub sends on.
    monkeypatch.setattr(runner._channel, "_beat", lambda stamp: asyncio.sleep(0))
    await runner.close()
    unheard = asyncio.create_task(hub.call(Echo(b"too late")))
    with pytest.raises(Unreachable, match="The hub went away"):
        await up

    again = Link(broker.credential("one"))
    again.serve(after := Served())
    async with again:
        for call in (down, unheard):
            with pytest.raises(Unreachable, match="The runner `one`"):
                await call
        await hub.until_present()
        await hub.call(Echo(b"in time"))
        await eventually(lambda: not on_hub.hanging)
    await eventually(lambda: not hub.present)
    with pytest.raises(Unreachable, match="`one` is not connected"):
        await hub.call(Echo(b"away"))
    assert (before.echoed, after.echoed, changes) == ([], [b"in time"], [False, True, False])
