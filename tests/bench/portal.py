"""The portal's first view, its weight, and the time from an event to the screen.

Chromium shows the home page of a service with 50 running agents. A first view has an empty cache
and no connection, and lasts from the start of the navigation until the page is painted and its
script has run. The first after a start also loads the portal's code, and a home's first ever also
compiles its templates. The floor is the same for `/health`. Script and style are every such file
of the portal, uncompressed.

For an event, an agent reports progress. The clock starts before that request is written, and stops
at the frame after its text is in the page. The floor is one synced SQLite commit and half a frame.
"""

import asyncio
import shutil

from playwright.async_api import async_playwright

from crewline.app import sign_in
from crewline.app.portal.pages import STATIC
from crewline.app.web.root import root_of
from tests.support import tools

from . import floors
from .figures import Row, duration, percentile, timing_row
from .team import team

AGENTS = 50
VIEWS = 10
EVENTS = 50
MOST_BYTES = 100_000

_USABLE = """() => new Promise((done) => new PerformanceObserver((paints) => done(Math.max(
  paints.getEntries().at(-1).startTime,
  performance.getEntriesByType("navigation")[0].domContentLoadedEventEnd,
) / 1000)).observe({ type: "paint", buffered: true }))"""
_WATCH = """(text) => {
  window.shown = new Promise((done) => new MutationObserver((_, observer) => {
    if (!document.getElementById("home").textContent.includes(text)) return;
    observer.disconnect();
    requestAnimationFrame(() => done(Date.now() / 1000));
  }).observe(document.body, { subtree: true, childList: true, characterData: true }));
}"""


async def measure(folder):
    tools.put_on_path()
    size = sum(file.stat().st_size for kind in ("*.js", "*.css") for file in STATIC.rglob(kind))
    limit = f"≤ {MOST_BYTES // 1000} KB"
    yield Row("The portal's script and style", f"{size / 1000:.1f} KB", limit, size <= MOST_BYTES)
    async with team(folder, AGENTS) as crew, async_playwright() as playwright:
        crew.start()
        browser = await playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-background-networking"]
        )
        bare = [await _first_view(browser, crew, "/health") for _ in range(VIEWS)]
        floor = duration(percentile(bare, 50))
        cold, *views = [await _first_view(browser, crew, "/") for _ in range(VIEWS + 1)]
        what = f"First view of the portal, {AGENTS} agents"
        yield timing_row(what, views, p50=0.3, floor=floor)
        yield timing_row("The same, a home's first ever", [cold], p50=0.3, floor=floor)
        await crew.service.restart()
        restarted = [await _first_view(browser, crew, "/")]
        yield timing_row("The same, right after a restart", restarted, p50=0.3, floor=floor)
        floor = f"commit {duration(floors.synced_commit(folder, 'progress'))}, frame 8 ms"
        samples = await _events(await _page(browser, crew), crew)
        yield timing_row(f"Event → screen, {AGENTS} agents", samples, p50=0.05, floor=floor)


async def _page(browser, crew):
    home, url = crew.service.home, crew.service.url
    context = await browser.new_context(base_url=f"{url}{root_of(home.token())}/")
    await context.request.get(sign_in.new_link(home, url, "/health"))
    return await context.new_page()


async def _first_view(browser, crew, path):
    page = await _page(browser, crew)
    await asyncio.sleep(0.3)  # For the new tab's own start to end.
    assert (await page.goto(f".{path}")).ok
    seconds = await page.evaluate(_USABLE)
    await page.context.close()
    return seconds


async def _events(page, crew):
    await page.goto("./")
    await page.wait_for_selector("html[data-connected=true]")
    assert await page.locator(".crew li").count() == AGENTS
    samples = []
    with crew.sender() as sender:
        for number in range(EVENTS):
            summary = f"Step {number} of {EVENTS}"
            await page.evaluate(_WATCH, summary)
            await asyncio.sleep(0.1)
            agent = crew.agents[number % AGENTS]
            began, _ = sender.post(f"/api/agents/{agent}/progress", {"summary": summary})
            samples.append(await page.evaluate("window.shown") - began)
    return samples
