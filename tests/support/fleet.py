"""A `Deployment` as a hub, with real services that join it through the real commands."""

import asyncio
import copy
import json
from contextlib import ExitStack

from crewline.runner.cluster.broker_process import find_broker, stop_broker

from .deployment import Deployment
from .ports import reserved_port
from .waiting import eventually

RUNNERS = "runners"
"""The folder, beside the hub's home, that has one for each runner."""


class Machine(Deployment):
    """A runner, on its own host of a `Lan` if it is given one. It has the hub's agents."""

    def __init__(self, hub, name, host):
        super().__init__(
            hub.folder / RUNNERS / name, hub.github, transport="none", executable=hub.executable
        )
        self.name, self.host = name, host
        for key in self.home.keys.iterdir():
            key.unlink()
        del self.config["github"]
        own = hub.config.keys() & {"integrations", "sandbox", "limits"}
        self.config |= copy.deepcopy({section: hub.config[section] for section in own})
        if "defaults" in hub.config:
            self.config["defaults"] = {"integration": hub.config["defaults"]["integration"]}
        self.env = hub.env
        self.home.log_file.touch()

    async def restart(self):
        starting = super().restart()
        await (self.host.call(asyncio.run, starting) if self.host else starting)

    async def there(self, function):
        """Call it on this machine's network."""
        return await (self.host.call(function) if self.host else asyncio.to_thread(function))


class Fleet:
    """Make it before the hub starts, and `join` after. Leaving it ends the hub too."""

    def __init__(self, hub, lan=None, **settings):
        self.hub, self.lan = hub, lan
        self.runners = {}
        url = f"tls://{lan.ADDRESS if lan else '127.0.0.1'}:{reserved_port()}"
        hub.config["cluster"] = {"url": url, "takes_work": False} | settings
        self._closing = ExitStack()
        self._closing.callback(stop_broker, hub.home.broker_folder)
        self._closing.callback(hub.close)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._closing.close()

    @property
    def machines(self):
        return [self.hub, *self.runners.values()]

    async def join(self, **labels):
        """Each keyword is a runner's name. Returns once all take work."""
        joining = []
        for name, its in labels.items():
            machine = Machine(self.hub, name, self.lan and self.lan.add_host())
            self.runners[name] = self._closing.enter_context(machine)
            machine.config["cluster"] = {"labels": list(its)}
            invitation = await asyncio.to_thread(self.hub.run, "runner", "invite", name)
            joining.append(asyncio.create_task(self._join(machine, invitation)))
        await asyncio.gather(*joining)
        await self.until_present(*labels)

    async def until_present(self, *names):
        await eventually(lambda: self.present() >= set(names or self.runners), timeout=90)

    def present(self):
        return {
            each["name"] for each in self.api("/runners") if each["present"] and each["capacity"]
        }

    def runner_of(self, issue):
        sql = "SELECT group_id FROM threads WHERE repository = ? AND number = ?"
        [(group,)] = self.hub.query(sql, issue.repo.id, issue.number)
        return self.api(f"/groups/{group}")["runner"]

    def broker(self):
        """Its process, or None while it is down."""
        return find_broker(self.hub.home.broker_folder)

    def api(self, path, body=None):
        """A GET, or with a body a POST, to the hub."""
        headers = {
            "Authorization": f"Bearer {self.hub.home.token()}",
            "Content-Type": "application/json",
        }
        method, content = ("GET", None) if body is None else ("POST", json.dumps(body))
        status, answer = self.hub.request(method, f"/api{path}", content, headers)
        assert status == 200, answer
        return answer

    async def _join(self, machine, invitation):
        await machine.there(lambda: machine.run("runner", "join", "--no-start", stdin=invitation))
        await machine.start()
