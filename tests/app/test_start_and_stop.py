import getpass
import json
import re
import signal
import socket

import httpx
import pytest

from crewline.app.config import ServerSettings
from crewline.app.lock import running
from crewline.app.server import listen
from crewline.app.web.root import root_of
from tests.app.installation import API_KEY

LINK = re.compile(r"http://\S+")


def test_a_first_start_makes_the_home_and_prints_one_link_to_set_up(crewline):
    printed = crewline.run("start", "--detach")
    (link,) = LINK.findall(printed)
    with httpx.Client(follow_redirects=True, trust_env=False) as browser:
        page = browser.get(link)
    root = root_of(crewline.home.token())
    assert (page.status_code, page.url.path) == (200, f"{root}/setup")
    assert "No groups yet" in crewline.run("status")
    assert json.loads(crewline.run("status", "--json"))["groups"] == []
    assert "already running" in crewline.run("start", status=1)
    assert LINK.findall(crewline.run("link")) != [link]

    assert "has stopped" in crewline.run("stop")
    assert running(crewline.home) is None
    told = printed + crewline.home.log_file.read_text()
    assert crewline.home.token() not in told
    assert root not in told
    assert told.count(link.partition("=")[2]) == 1
    assert "Traceback" not in told


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM], ids=lambda each: each.name)
def test_a_signal_stops_it_cleanly_though_a_connection_is_open(crewline, github, number):
    crewline.connect(github)
    process = crewline.start_in_foreground()
    with crewline.client() as client:
        assert client.get("/api/groups").status_code == 200
        process.send_signal(number)
        assert process.wait(15) == 0
    assert "Traceback" not in process.stdout.read()
    assert not crewline.home.pid_file.exists()


def test_a_killed_service_counts_as_down_and_starts_again_over_ssh(crewline):
    process = crewline.start_in_foreground()
    process.kill()
    process.wait()
    assert crewline.home.pid_file.read_text() == f"{process.pid}\n"
    assert "not running" in crewline.run("status", status=1)
    assert '"running": false' in crewline.run("status", "--json", status=1)
    assert "not running" in crewline.run("stop")

    printed = crewline.run("start", "--detach", SSH_CONNECTION="192.0.2.1 50000 192.0.2.9 2222")
    assert "is running" in printed
    port = httpx.URL(running(crewline.home).url).port
    assert f"ssh -N -L {port}:127.0.0.1:{port} -p 2222 {getpass.getuser()}@192.0.2.9" in printed


def test_a_taken_port_is_named_with_its_setting(crewline):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        printed = crewline.run("start", "--detach", status=1, CREWLINE__SERVER__PORT=port)
    assert printed.startswith(f"Port {port} is in use")
    assert "`server.port`" in printed


@pytest.mark.parametrize("how", [[], ["--detach"]], ids=["foreground", "detached"])
def test_a_bad_config_is_one_line(crewline, how):
    file = crewline.home.create().config_file
    file.write_text("# Mine.\nsandbx: none\n")
    printed = crewline.run("start", *how, status=1)
    assert printed == f"{file}:2: unknown setting `sandbx`. Did you mean `sandbox`?\n"


def test_a_missing_key_stops_the_start_and_is_named(crewline):
    crewline.configure(github={"app_id": 1, "url": "http://127.0.0.1:1"})
    assert "app.pem" in crewline.run("start", "--detach", status=1)
    assert running(crewline.home) is None


def test_a_damaged_database_is_named_and_left_alone(crewline):
    database = crewline.home.create().database
    database.write_text("not a database\n" * 100)
    assert crewline.run("start", status=1).startswith(f"{database} is damaged")
    assert database.read_text() == "not a database\n" * 100


async def test_where_no_sandbox_can_start_it_runs_and_tasks_fail_with_the_cause(
    crewline, github, issue, standin_agent
):
    crewline.connect(github, integrations={"claude-code": {"command": [str(standin_agent)]}})
    crewline.run("auth", "claude-code", "--stdin", stdin=API_KEY)
    crewline.prefix = ["bwrap", "--dev-bind", "/", "/", "--unshare-user", "--disable-userns"]
    assert re.search(r"FAIL +Sandbox", crewline.run("doctor", status=1))
    crewline.start_in_foreground()
    await github.until(lambda: github.app_requests("GET", "/issues"))
    await issue.comment("/crew tidy the docs")
    reply = await issue.next_reply()
    assert re.search("sandbox|bwrap", reply), reply
    assert "You said" not in reply


def test_accepted_sockets_send_at_once(crewline):
    with (
        listen(ServerSettings(port=0), crewline.home) as listener,
        socket.create_connection(listener.getsockname()),
        listener.accept()[0] as accepted,
    ):
        assert accepted.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY)
