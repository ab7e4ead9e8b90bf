"""A terminal in the portal, on a sandboxed `cat`.

Opening runs from the start of Chromium's navigation to the Terminals tab until the pane's text is
drawn, by the browser's clock. One opening goes first, so the browser has its scripts. Each starts a
ttyd. The floor is starting a ttyd and reading the first screen from its socket, with no browser.

A keystroke runs from sending it on a WebSocket to reading its echo. Keys go by turns through the
proxy and straight to a second ttyd on the same pane. The figure is the difference in each pair.
"""

import asyncio
import json
import shutil
import time
from contextlib import asynccontextmanager

from playwright.async_api import async_playwright
from websockets.asyncio.client import connect, unix_connect

from crewline.app import sign_in
from crewline.runner.terminals.ttyd import ttyd
from crewline.runner.terminals.views import attaching

from .figures import duration, statistic, timing_row
from .rig import rig

OPENINGS, KEYS = 15, 300
AGENT, TEXT = "cat", "drawn"
_SIZE = json.dumps({"columns": 160, "rows": 48}).encode()
_STAMP_WHEN_DRAWN = f"""
new MutationObserver(() => {{
  if (document.querySelector(".xterm-rows")?.textContent.includes("{TEXT}"))
    top.drawnAt ??= top.performance.now();
}}).observe(document, {{ childList: true, subtree: true }});
"""


async def measure(folder):
    with rig(folder, transport="poll") as service:
        del service.config["github"]
        program = {"kind": "plain", "command": ["sh", "-c", f"echo {TEXT}; exec cat"]}
        service.config |= {
            "defaults": {"integration": "cat"},
            "integrations": {"cat": program},
            "groups": {"team": {"agents": [{"id": AGENT}]}},
        }
        await service.start()
        service.run("agent", "start", AGENT)

        bare = []
        for _ in range(OPENINGS):
            began = time.perf_counter()
            async with _direct(service.home.places):
                bare.append(time.perf_counter() - began)
        floor = f"ttyd and tmux {duration(statistic(bare, 'p50'))}"
        yield timing_row("Opening a terminal", await _openings(service), p50=0.3, floor=floor)

        through, straight = [], []
        async with _proxied(service) as proxied, _direct(service.home.places) as direct:
            for _ in range(KEYS):
                through.append(await _echo_time(proxied, direct))
                straight.append(await _echo_time(direct, proxied))
        added = [one - other for one, other in zip(through, straight, strict=True)]
        floor = f"whole echo without it {duration(statistic(straight, 'p50'))}"
        yield timing_row("What the proxy adds to a keystroke", added, p50=0.002, floor=floor)


async def _openings(service):
    samples = []
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-background-networking"]
        )
        page = await browser.new_page()
        await page.add_init_script(_STAMP_WHEN_DRAWN)
        await page.goto(sign_in.new_link(service.home, service.url, "/groups/team"))
        group = page.url
        for _ in range(OPENINGS + 1):
            await page.goto(f"{group}/terminals")
            drawn = await page.wait_for_function("() => window.drawnAt", polling=100)
            samples.append(await drawn.json_value() / 1000)
            await page.goto(group)
    return samples[1:]


@asynccontextmanager
async def _direct(places):
    async with (
        ttyd(places.runtime, attaching(places.tmux_socket, AGENT)) as socket,
        unix_connect(str(socket), "ws://ttyd/ws", subprotocols=["tty"], compression=None) as client,
    ):
        await client.send(_SIZE)
        await _read_until(client, TEXT.encode())
        yield client


@asynccontextmanager
async def _proxied(service):
    url = f"ws://127.0.0.1:{service.port}/terminals/{AGENT}/ws"
    headers = {"Authorization": f"Bearer {service.home.token()}"}
    async with connect(url, additional_headers=headers, proxy=None) as client:
        await _read_until(client, TEXT.encode())
        yield client


async def _echo_time(typist, watcher):
    await asyncio.sleep(0.005)
    began = time.perf_counter()
    await typist.send(b"0%")
    await _read_until(typist, b"%")
    took = time.perf_counter() - began
    await _read_until(watcher, b"%")
    # Erased, or a later redraw would pass for an echo.
    await typist.send(b"0\x7f")
    return took


async def _read_until(client, wanted):
    async with asyncio.timeout(10):
        while isinstance(frame := await client.recv(), str) or wanted not in frame:
            pass
