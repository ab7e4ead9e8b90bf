"""Plugins in a whole service that has no `github` section."""

import asyncio
import json
import sys
from contextlib import suppress

import pytest
from pydantic import BaseModel

from crewline.app.cli import views
from crewline.app.config import load_config
from crewline.app.doctor import plugins as doctor
from crewline.app.plugins import loading, slot
from crewline.app.plugins.commands import RestartPlugin
from crewline.app.service import Service
from crewline.app.web import create_app
from crewline.bot.plugins import Plugin, Response
from crewline.runner.commands import OpenGroup
from crewline.runner.errors import NotFound
from tests.app.plugins.conftest import faults, states
from tests.support.waiting import eventually


@pytest.fixture
async def service(crewline, provide):
    service = Service(crewline.home.create(), load_config(crewline.home))
    task = asyncio.create_task(service.run())
    await asyncio.wait_for(service.ready.wait(), 30)

    async def use(**plugins):
        crewline.configure(plugins=plugins)
        await service.reload()
        await service.plugins.settled()

    service.use = use
    yield service
    assert not task.done()
    task.cancel()
    with suppress(asyncio.CancelledError):
        await task


async def hang(*_):
    await asyncio.Event().wait()


async def crash(*_):
    raise OSError("the cause")


async def test_a_change_restarts_only_what_it_touches(service, provide, crewline, github):
    log = []

    class Counted(Plugin):
        """Counts."""

        class Settings(BaseModel):
            n: int = 0

        async def setup(self, crew, settings):
            self.name = crew.name
            log.append(f"{crew.name} {settings.n}{' with a bot' if crew.github else ''}")

        async def shutdown(self):
            log.append(f"{self.name} down")

    def news():
        log[:], heard = [], sorted(log)
        return heard

    for name in "a", "b", "unnamed":
        provide(name, Counted)
    await service.use(a={}, b={"n": 1})
    assert news() == ["a 0", "b 1"]
    await service.use(a={}, b={"n": 2})
    assert news() == ["b 2", "b down"]
    await service.use(a={"enabled": False}, b={"n": 2})
    assert news() == ["a down"]
    shown = {name: each.state for name, each in (await states(service)).items()}
    assert shown.items() >= {("a", "off"), ("b", "running"), ("unnamed", "off")}
    assert (await service.execute(RestartPlugin("b"))).about == "Counts."
    assert news() == ["b 2", "b down"]

    crewline.connect(github, plugins={"b": {"n": 2}})
    await service.reload()
    await service.plugins.settled()
    assert news() == ["b 2 with a bot", "b down"]


async def test_no_failure_or_hang_reaches_another_plugin(service, provide, monkeypatch):
    calls = []

    async def poll():
        calls.append("poll")
        if "mended" not in calls:
            sys.exit(1)

    async def work():
        calls.append("work")
        raise OSError("the cause")

    async def busy(crew, _):
        crew.every(0.01, poll)
        crew.every(0.01, hang, limit=0.01)
        crew.background(work)

    async def half(crew, _):
        crew.background(crash)
        await crash()

    provide("busy", busy)
    provide("half", half)
    provide("hangs", hang)
    provide("syntax", "def")
    provide("other", "It = 3")
    provide("clings", type("It", (Plugin,), {"shutdown": hang}))
    await service.plugins.settled()
    monkeypatch.setattr(slot, "SETUP_SECONDS", 0.05)
    monkeypatch.setattr(slot, "SHUTDOWN_SECONDS", 0.05)
    names = "busy", "half", "hangs", "syntax", "other", "absent", "clings"
    await service.use(**dict.fromkeys(names))
    assert await faults(service, "half") == {"setup": "OSError: the cause"}
    assert await faults(service, "hangs") == {"setup": "It did not finish within 0.05 s."}
    for name, cause in ("syntax", "SyntaxError"), ("other", "subclass"), ("absent", "installed"):
        assert cause in (await faults(service, name))["import"]

    await eventually(lambda: calls.count("poll") > 3 and calls.count("work") > 2)
    assert sorted((await faults(service, "busy")).values()) == [
        "It did not finish within 0.01 s.",
        "OSError: the cause",
        "RuntimeError: It raised SystemExit: 1",
    ]
    polls = calls.count("poll")
    calls.append("mended")
    await eventually(lambda: calls.count("poll") > polls + 1)
    assert len(await faults(service, "busy")) == 2

    provide("stuck", "import time; time.sleep(2)")
    monkeypatch.setattr(loading, "IMPORT_SECONDS", 0.05)
    await service.use(clings={"enabled": False}, stuck={})
    assert await faults(service, "clings") == {"shutdown": "It did not finish within 0.05 s."}
    assert "took over 0.05 s" in (await faults(service, "stuck"))["import"]
    assert (await states(service))["pulls"].state == "running"


async def test_routes_need_the_token_unless_public(service, provide, monkeypatch):
    async def echo(request):
        return [request.args, request.query, request.json(dict), "authorization" in request.headers]

    async def page(_):
        return Response("<b>", 201, {"X-Mine": "yes"})

    async def missing(_):
        raise NotFound("No such thing.")

    async def setup(crew, _):
        crew.route("post", "/hook/{id}", echo)
        crew.route("GET", "/hook/{id}", page, public=True)
        crew.route("GET", "/", missing)
        crew.route("GET", "/crash", crash)
        crew.route("GET", "/hang", hang, limit=0.01)

    provide("web", setup)
    await service.use(web={})
    client = create_app(service, asyncio.Event()).test_client()
    token = {"Authorization": f"Bearer {service.home.token()}"}

    async def ask(method, path, headers=token, **more):
        response = await client.open(path, method=method, headers=headers, **more)
        return response.status_code, await response.get_data(as_text=True)

    public = await client.get("/plugins/web/hook/1", headers={"Host": "tunnel.example"})
    assert (public.status_code, public.mimetype) == (201, "text/plain")
    assert public.headers["X-Mine"] == "yes"
    for method, path in ("POST", "web/hook/1"), ("GET", "web/crash"), ("GET", "none/x"):
        assert (await ask(method, f"/plugins/{path}", {}))[0] == 401
    _, echoed = await ask("POST", "/plugins/web/hook/7?q=1", json={"a": "é"})
    assert json.loads(echoed) == [{"id": "7"}, {"q": "1"}, {"a": "é"}, False]
    assert (await ask("POST", "/plugins/web/hook/7", data="{"))[0] == 400
    assert (await ask("PUT", "/plugins/web/hook/7"))[0] == 405
    for path, status in {"web/": 404, "web/x": 404, "none/x": 404, "web/hang": 500}.items():
        assert (await ask("GET", f"/plugins/{path}"))[0] == status
    status, text = await ask("GET", "/plugins/web/crash")
    assert status == 500 and "OSError" not in text

    listed = json.loads((await ask("GET", "/api/plugins"))[1])
    shown = " ".join(" ".join(views.plugin_list(listed, 100)).split())
    assert "faulty" in shown and "route GET /crash" in shown and "OSError: the cause" in shown
    monkeypatch.setattr(doctor, "execute", lambda *_: listed)
    [finding] = [each for each in doctor.check_plugins(service.home, service.config) if not each.ok]
    assert "route GET /crash: OSError: the cause" in finding.detail

    await service.use(web={"enabled": False})
    assert (await ask("GET", "/plugins/web/hook/1"))[0] == 503
    assert (await ask("GET", "/plugins/web/hook/1", {}))[0] == 401


async def test_a_hook_misses_nothing_and_a_stuck_group_holds_no_other(service, provide):
    heard, stuck = [], {"slow": hang, "bad": crash}

    async def hear(event):
        if event.group in stuck:
            await stuck[event.group]()
        heard.append(event.group)

    async def setup(crew, _):
        crew.on_event(hear)

    async def open_groups(*names):
        for name in names:
            await service.execute(OpenGroup(name, name))

    provide("ears", setup)
    await open_groups("before")
    await service.use(ears={})
    await open_groups("slow", "bad", "quick")
    await eventually(lambda: heard)
    [part] = await eventually(lambda: faults(service, "ears"))
    assert part.endswith("hear in bad")

    await service.use(ears={"enabled": False})
    assert set(heard) == {"quick"}
    each = len(heard)
    await open_groups("meanwhile")
    stuck.clear()
    await service.use(ears={})
    await eventually(lambda: len(heard) >= 4 * each)
    assert sorted(heard) == sorted(["slow", "bad", "quick", "meanwhile"] * each)
    assert await faults(service, "ears") == {}
