"""A service with a team, and a signed-in Chromium to look at it with."""

import os
import time
from functools import cache
from pathlib import Path

from playwright.sync_api import expect

from crewline.app import sign_in
from crewline.app.lock import running
from tests.app.installation import API_KEY, Installation
from tests.support.ports import reserved_port
from tests.support.tools import NODE_MODULES

INJECTION = """"'><img src=x onerror=injected=1>"""
"""Short enough for a name. `Visit.check` fails if it ever becomes an element."""
DESKTOP, PHONE = {"width": 1280, "height": 800}, {"width": 390, "height": 844}
ROLES = {
    "builder": {"icon": "🔨", "colour": "blue", "short_name": "build"},
    "critic": {"icon": "🔍", "colour": "magenta", "description": INJECTION},
}


class Site(Installation):
    """`claude-code` is the stand-in agent, and `echo` is `cat`. Each test makes its own groups.

    `scarce` is the stand-in too, with no login, and may meet its usage limit.
    """

    def open(self, standin_agent, **sections):
        settings = {
            "sandbox": "none",
            "integrations": {
                "claude-code": {"kind": "claude-code", "command": [str(standin_agent)]},
                "scarce": {
                    "kind": "claude-code",
                    "command": [str(standin_agent)],
                    "env": {"STANDIN_ACCOUNT": "limited-once"},
                },
                "echo": {"kind": "plain", "command": ["cat"]},
                "absent": {"kind": "plain", "command": ["no-such-program"]},
            },
            "roles": ROLES,
            "budgets": {"task": {"dollars": 1}},
            "limits": {"hops": 1},
        }
        self.configure(**settings | sections)
        self.env["CREWLINE__SERVER__PORT"] = str(reserved_port())
        self.env["ANTHROPIC_API_KEY"] = API_KEY
        self.run("auth", "claude-code", "--stdin", stdin=API_KEY)
        self.start()

    def start(self):
        """Again after `run("stop")`, it has the same port."""
        self.serve()
        self.url = running(self.home).url
        self.http = self.client()

    def api(self, method, path, **body):
        response = self.http.request(method, f"/api{path}", json=body or None, timeout=30)
        assert response.is_success, response.text
        return response.json()

    def group(self, group, *agents, **fields):
        """Add a standing group. Each agent is the fields of `CreateAgent`. Returns their ids."""
        self.api("POST", "/groups", group=group, **fields)
        return [self.api("POST", f"/groups/{group}/agents", **agent)["id"] for agent in agents]

    def until(self, condition, seconds=20):
        deadline = time.monotonic() + seconds
        while not (found := condition()):
            assert time.monotonic() < deadline, "It did not happen in time."
            time.sleep(0.02)
        return found

    def link(self, to="/"):
        return sign_in.new_link(self.home, self.url, to)


class Visit:
    """One browser profile with its first tab, `page`."""

    def __init__(self, browser, site):
        self.site = site
        self.context = browser.new_context(viewport=DESKTOP)
        self.context.set_default_timeout(15_000)
        self.faults = []
        self.context.on("weberror", lambda error: self.faults.append(str(error.error)))
        self.context.on("console", self._note)
        self.root = self.context.request.get(site.link("/health")).url.removesuffix("/health")
        self.page = self.context.new_page()

    def go(self, path, page=None):
        """Returns the page once it follows events."""
        page = page or self.page
        assert page.goto(self.root + path).ok, page.inner_text("body")
        expect(page.locator("html")).to_have_attribute("data-connected", "true")
        return page

    def check(self, name):
        """No injection ran, no link leaves the root, a phone fits, and axe-core is content.

        With `SCREENSHOTS=<folder>`, it audits both themes at both widths, and saves a picture of
        each there. Without, it audits the dark phone only.
        """
        page, folder = self.page, os.environ.get("SCREENSHOTS")
        assert page.evaluate("!window.injected && !document.querySelector('img[src=x]')")
        assert not page.evaluate(_OUTSIDE_THE_ROOT)
        if not page.evaluate("'axe' in window"):
            page.evaluate(_axe())
        looks = [(theme, size) for theme in ("light", "dark") for size in (DESKTOP, PHONE)]
        for theme, size in looks if folder else looks[-1:]:
            page.emulate_media(color_scheme=theme)
            page.set_viewport_size(size)
            if folder:
                picture = Path(folder, f"{name}-{theme}-{size['width']}.png")
                page.screenshot(path=picture, full_page=True)
            assert page.evaluate("document.documentElement.scrollWidth") <= size["width"]
            assert not page.evaluate(_SERIOUS_FINDINGS), f"{name}, {theme}, {size}"
        page.emulate_media(color_scheme="light")
        page.set_viewport_size(DESKTOP)

    def _note(self, message):
        if "Content Security Policy" in message.text:
            self.faults.append(message.text)


_OUTSIDE_THE_ROOT = """() => ["href", "src", "action", "data-goto", "data-src"]
  .flatMap((name) => [...document.querySelectorAll(`[${name}^="/"]:not([${name}^="/~"])`)])
  .map((element) => element.outerHTML)"""
_SERIOUS_FINDINGS = """async () => {
  const options = { iframes: false, preload: false, resultTypes: ["violations"] };
  return (await axe.run(options)).violations
    .filter(({ impact }) => impact === "serious" || impact === "critical")
    .map(({ id, nodes }) => `${id}: ${nodes[0].html} ${nodes[0].failureSummary}`);
}"""


@cache
def _axe():
    return (NODE_MODULES / "axe-core/axe.min.js").read_text() + ";0"
