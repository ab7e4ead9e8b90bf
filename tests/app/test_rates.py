"""A real server in this process, with rates that allow a small burst and next to nothing more."""

import asyncio
import json
import shutil
import socket
from contextlib import suppress

import httpx
import hypercorn.asyncio
import pytest
from websockets.asyncio.client import connect
from websockets.exceptions import ConnectionClosed

from crewline.app import server
from crewline.app.config import load_config
from crewline.app.service import Service
from crewline.app.web import create_app, gate
from crewline.runner.commands import StartAgent
from crewline.runner.rates import Rate
from crewline.runner.service import end_all_runs

BURST = 5


@pytest.fixture
async def served(crewline, monkeypatch):
    for name in ("SIGNED_IN", "OPEN", "FRAMES"):
        monkeypatch.setattr(gate, name, Rate(BURST, per_second=0.001))
    crewline.configure(
        integrations={"shell": {"kind": "plain", "command": ["sh"]}},
        groups={"g": {"agents": [{"id": "ann", "integration": "shell"}]}},
    )
    service, stop = Service(crewline.home, load_config(crewline.home)), asyncio.Event()
    listener = socket.create_server(("127.0.0.1", 0))
    url, config = server.url_of(listener), server._HttpConfig(listener)
    app = create_app(service, stop)
    http = asyncio.create_task(hypercorn.asyncio.serve(app, config, shutdown_trigger=stop.wait))
    parts = asyncio.create_task(service.run())
    await asyncio.wait_for(service.ready.wait(), 60)
    yield service, url
    stop.set()
    await http
    parts.cancel()
    with suppress(asyncio.CancelledError):
        await parts
    end_all_runs(crewline.home.places)


async def closing_of(url, headers, frames):
    """The close code, and the problems that the page was told of."""
    problems = []
    async with connect(url, additional_headers=headers, proxy=None, compression=None) as terminal:
        with pytest.raises(ConnectionClosed):
            async with asyncio.timeout(30):
                await terminal.recv()
                with suppress(ConnectionClosed):
                    for frame in frames:
                        await terminal.send(frame)
                while True:
                    if isinstance(said := await terminal.recv(), str) and "problem" in said:
                        problems.append(json.loads(said)["problem"])
    return terminal.close_code, problems


@pytest.mark.skipif(not shutil.which("ttyd"), reason="ttyd is not installed")
async def test_each_way_in_has_a_rate_of_its_own_and_a_terminal_has_a_size(served):
    service, url = served
    headers = {"Authorization": f"Bearer {service.token()}"}
    await service.execute(StartAgent("ann"))
    terminal = f"ws{url.removeprefix('http')}/terminals/ann/ws"
    _, problems = await closing_of(terminal, headers, [b"2"] * (BURST + 1))
    assert problems == ["This page sent too much at once, so its terminal was closed."]
    code, _ = await closing_of(terminal, headers, [b"9" * (gate.MAX_FRAME_BYTES + 1)])
    assert code == 1009

    async with httpx.AsyncClient(base_url=url, trust_env=False) as client:
        hooks = [await client.post("/webhook", json={}) for _ in range(BURST + 1)]
        assert [each.status_code for each in hooks] == [503] * BURST + [429]  # It has no App.
        assert (await client.get("/health")).status_code == 200
        own = [await client.get("/api/groups", headers=headers) for _ in range(BURST - 1)]
        assert [each.status_code for each in own] == [200] * (BURST - 2) + [429]
        assert int(own[-1].headers["Retry-After"]) > 0
        assert (await client.get("/api/groups")).status_code == 401
