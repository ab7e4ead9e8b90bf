"""Someone who uses the set-up page over plain HTTP."""

import html
import re
from urllib.parse import urlsplit

import httpx

from crewline.app.config import load_config

MIRROR = "mirror.example:8443"


class Visitor:
    def __init__(self, crewline):
        self.crewline = crewline
        self.home = crewline.home

    def start(self):
        self.crewline.serve()
        return self

    def restart(self):
        self.crewline.run("stop")
        self.start()

    @property
    def config(self):
        return load_config(self.home)

    def get(self, path=""):
        with self.crewline.client() as client:
            return client.get(f"/setup/{path}", follow_redirects=True, timeout=30)

    def post(self, path, **fields):
        with self.crewline.client() as client:
            return client.post(f"/setup/{path}", data=fields, follow_redirects=True, timeout=30)

    def create_on_github(self, hub, **answers):
        """Returns the path under /setup/ that GitHub sends the browser back to."""
        page = self.post("app", github_url=hub.url, **answers).text
        action = html.unescape(re.search(r'action="(.*?)"', page)[1])
        manifest = html.unescape(re.search(r'name="manifest" value="(.*?)"', page)[1])
        form = {"manifest": manifest, "name": f"Crew {len(hub.apps)}"}
        back = urlsplit(httpx.post(action, data=form, trust_env=False).headers["location"])
        return f"{back.path.removeprefix('/setup/')}?{back.query}"


def current(response):
    found = re.search(r'<li id="(\w+)" class="current"', response.text)
    return found and found[1]


def alerts(response):
    found = re.findall(r'<p class="(?:error|warning)".*?>(.*?)</p>', response.text, re.DOTALL)
    return html.unescape(re.sub(r"</?code>", "", " ".join(found)))
