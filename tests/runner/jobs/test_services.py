import asyncio
import socket
import subprocess
import urllib.request

import pytest

from crewline.runner.errors import NotFound
from crewline.runner.jobs.commands import (
    ListServices,
    ReadServiceLog,
    RestartService,
    StartService,
    StopService,
)
from crewline.runner.sandbox import PYTHON
from tests.support.ports import reserved_port
from tests.support.waiting import eventually

SERVER = """
import http.server, os, socketserver, sys
class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(500 if os.path.exists("sick") else 200)
        self.end_headers()
        self.wfile.write(b"hello")
    def log_message(self, *_): pass
if os.path.exists("sick"): os.remove("sick")
print("serving", flush=True)
socketserver.TCPServer.allow_reuse_address = True
socketserver.TCPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
"""


@pytest.fixture
def site(short_path):
    (folder := short_path / "site").mkdir()
    (folder / "serve.py").write_text(SERVER)
    return folder


@pytest.fixture
def web(unopened, site):
    port = reserved_port()
    web = {"command": f"{PYTHON} -IS serve.py {port}", "folder": str(site), "port": port}
    unopened.settings["services"] = {"web": web}
    unopened.patience["restart"] = 0.01
    return web


async def becomes(pool, state):
    async def reached():
        [service] = await pool.do(ListServices())
        return service.state == state and service

    return await eventually(reached, timeout=30)


async def fetch(port):
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    return await asyncio.to_thread(lambda: opener.open(f"http://127.0.0.1:{port}/").read())


async def starts(pool):
    return (await pool.do(ReadServiceLog("web", 1000))).splitlines().count("serving")


async def started(pool, times):
    async def reached():
        return await starts(pool) == times

    await eventually(reached, timeout=30)


@pytest.mark.parametrize("sandbox", ["bubblewrap", "none"])
async def test_a_service_comes_up_is_adopted_and_obeys(unopened, web, sandbox):
    unopened.settings["sandbox"] = sandbox
    pool = await unopened.open()
    await becomes(pool, "running")
    assert await fetch(web["port"]) == b"hello"
    await pool.reopen()
    await pool.do(StartService("web"))
    await pool.do(RestartService("web", key="once"))
    await pool.do(RestartService("web", key="once"))
    await becomes(pool, "running")
    await started(pool, 2)

    assert (await pool.do(StopService("web"))).state == "stopped"
    await pool.reopen()
    with pytest.raises(OSError, match="refused"):
        await fetch(web["port"])
    with pytest.raises(NotFound, match="Did you mean `web`"):
        await pool.do(StartService("wbe"))
    await pool.do(StartService("web"))
    await becomes(pool, "running")
    await started(pool, 3)

    pool.settings["services"] = {}
    await pool.reconfigure()
    await eventually(lambda: "+services" not in pool.tmux("list-sessions"), timeout=30)


async def test_a_sick_service_is_restarted(unopened, web, site):
    web["check_seconds"] = 0.05
    pool = await unopened.open()
    await becomes(pool, "running")
    (site / "sick").touch()
    await started(pool, 2)
    await becomes(pool, "running")


async def test_a_crash_loop_ends_and_new_settings_get_a_new_chance(unopened, web):
    good, web["command"] = web["command"], "echo serving; exit 7"
    pool = await unopened.open()
    failed = await becomes(pool, "failed")
    assert failed.reason == "Left stopped after 3 failures in a row. It exited with status 7."
    assert await starts(pool) == 3
    web["command"] = good
    await pool.reconfigure()
    await becomes(pool, "running")


async def test_a_service_that_never_answers_fails_unless_it_has_no_check(unopened, web):
    web |= {"command": "sleep 600", "start_seconds": 0.2}
    unopened.patience["restart"] = 600
    pool = await unopened.open()
    assert "got no answer" in (await becomes(pool, "restarting")).reason
    web["health"] = "none"
    await pool.reconfigure()
    await becomes(pool, "running")


async def test_a_port_that_is_taken_is_named(unopened, web):
    with socket.create_server(("127.0.0.1", web["port"])):
        pool = await unopened.open()
        assert "Address already in use" in (await becomes(pool, "failed")).reason
    await pool.do(StartService("web"))
    await becomes(pool, "running")


async def test_git_settings_stay_read_only_when_the_user_changes_them(unopened, web, site):
    subprocess.run(["git", "init", "-q", site], check=True)
    web["command"] = f"echo x >> .git/config; {web['command']}"
    pool = await unopened.open()
    await becomes(pool, "running")
    subprocess.run(["git", "-C", site, "config", "user.name", "Someone"], check=True)
    await started(pool, 2)
    assert (await pool.do(ReadServiceLog("web", 1000))).count("Read-only file system") == 2


async def test_a_service_that_breaches_its_limit_is_stopped_and_says_which(
    unopened, web, monkeypatch
):
    monkeypatch.setattr("crewline.runner.limits.warden.IDLE_SECONDS", 0.05)
    unopened.settings["limits"] = {"processes": 20}
    unopened.patience |= {"limits": 0.05, "restart": 60}
    web["command"] = "for n in $(seq 25); do sleep 60 & done; wait"
    pool = await unopened.open()

    async def reason():
        [service] = await pool.do(ListServices())
        return service.reason

    assert "`limits.processes`" in await eventually(reason, timeout=30)
