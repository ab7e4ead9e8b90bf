"""Opening the end of a 100 MB transcript in the portal.

The file is in Claude Code's format. Each turn has a request, a tool call with 8 KB of output, and
an answer. The time runs from Chromium's navigation until the page's scripts have run and its last
entry is in view. What the service read meanwhile is from the kernel's count for its process. The
floor is the same page for a transcript of one line.
"""

import asyncio
import shutil
import time
from statistics import median

import psutil
from playwright.sync_api import sync_playwright

from crewline.app.lock import running
from tests.app.portal.browsing import Site, Visit
from tests.standins.agent.install import install
from tests.support.transcripts import answered, asked, called, plant, said

from .figures import Row, duration, timing_row

SIZE = 100_000_000
ROUNDS = 10

_IN_VIEW = "talk.querySelector('li:last-child').getBoundingClientRect().bottom < innerHeight"


async def measure(folder):
    large, small, read = await asyncio.to_thread(_open_both, folder)
    what = "A 100 MB transcript opens at its end"
    yield timing_row(what, large, p50=0.5, floor=duration(median(small)))
    yield Row("Read to open it", f"{read / 1e6:.1f} MB", "≤ 5 MB", read <= 5e6)


def _open_both(folder):
    site = Site(folder)
    try:
        site.open(install(folder / "agent"))
        [agent] = site.group("talkers", {"name": "talker"})
        turns = (_turn(number) for number in range(SIZE // len(_turn(0)) + 1))
        plant(site.home.places, agent, "".join(turns), "large")
        plant(site.home.places, agent, said("Hello."), "small")
        service = psutil.Process(running(site.home).pid)
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
            page = Visit(browser, site).go(f"/transcripts/{agent}")
            url = page.url.partition("?")[0]
            small = [_opening(page, url, "small") for _ in range(ROUNDS)]
            before = service.io_counters().read_chars
            large = [_opening(page, url, "large") for _ in range(ROUNDS)]
            return large, small, (service.io_counters().read_chars - before) / ROUNDS
    finally:
        site.close()


def _opening(page, url, session):
    page.goto("about:blank")
    began = time.perf_counter()
    page.goto(f"{url}?session={session}")
    assert page.evaluate(_IN_VIEW)
    return time.perf_counter() - began


def _turn(number):
    output = "".join(f"tests/test_stock.py::test_row_{row:04} PASSED\n" for row in range(190))
    return (
        asked(f"Run the tests, round {number}.")
        + called(f"c{number}", command="pytest -v")
        + answered(f"c{number}", output)
        + said(f"Round {number}: **190 passed**.\n\n- Nothing failed.\n- Nothing was skipped.")
    )
