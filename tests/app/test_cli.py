import json
import re
import shutil

import pytest

from crewline.app.config import load_config
from crewline.app.home import Home
from crewline.runner.logins import Account
from tests.app.in_process import run_verb
from tests.app.installation import API_KEY, EXECUTABLE
from tests.support.pane import Pane
from tests.support.waiting import eventually


@pytest.fixture
def terminal(crewline, short_path):
    panes = []

    def run(*arguments):
        socket = short_path / str(len(panes))
        panes.append(Pane(socket, [EXECUTABLE, *arguments], cwd=crewline.folder, env=crewline.env))
        return panes[-1]

    yield run
    for pane in panes:
        pane.close()


def stored(crewline):
    account = Account.of(load_config(crewline.home), crewline.home.places, "claude-code")
    files = [path for path in crewline.home.places.profiles.rglob("*") if path.is_file()]
    return account.logged_in() and any(API_KEY in path.read_text() for path in files)


def imported(profile):
    return set(re.findall(r"\| +(\w+)", profile))


def test_version(crewline):
    assert re.fullmatch(r"crewline \d+\.\d+\S*\n", crewline.run("--version"))


def test_a_start_passes_over_a_cloned_home_and_nothing_loads_a_needless_library(crewline):
    cloned = Home(crewline.folder / ".crewline").create()
    cloned.config_file.write_text("not: ours\n")
    printed = crewline.run("start", "--detach", PYTHONPROFILEIMPORTTIME="1")
    assert f"Not using {cloned.root}" in printed
    assert f"running for {crewline.home.root}" in printed

    loaded = imported(crewline.home.log_file.read_text())
    assert "quart" in loaded
    assert not loaded & {"githubkit", "cryptography", "httpx"}, "a service without an App"
    for verb in ("--help", "status"):
        loaded = imported(crewline.run(verb, PYTHONPROFILEIMPORTTIME="1"))
        assert "typer" in loaded
        assert not loaded & {"pydantic", "httpx", "quart", "rich", "asyncio", "yaml"}, verb


def test_init_makes_a_home_that_later_commands_use(crewline):
    here = Home(crewline.folder / ".crewline")
    assert f"Created {here.root}" in crewline.run("init")
    here.config_file.write_text("# Mine.\n")
    assert "already a home" in crewline.run("init")
    assert here.config_file.read_text() == "# Mine.\n"
    assert str(here.root) in crewline.run("status", status=1)


def test_a_home_that_cannot_be_made_is_one_line(crewline):
    (file := crewline.folder / "file").touch()
    printed = crewline.run("start", status=1, CREWLINE_HOME=f"{file}/home")
    assert re.fullmatch(rf"{file}/home\S*: Not a directory\n", printed)


def test_auth_refuses_what_it_cannot_use(crewline):
    assert "claude-code" in run_verb(crewline, "auth", "claud", "--stdin", status=1)
    assert "--stdin" in run_verb(crewline, "auth", "claude-code", status=1)
    assert "hunter" not in crewline.run(
        "auth", "claude-code", "--stdin", stdin="hunter 2", status=1
    )
    assert not stored(crewline)
    crewline.run("auth", "claude-code", "--stdin", stdin=f"\ufeff{API_KEY}\r\n")
    assert stored(crewline)


async def test_auth_offers_to_install_a_cli_that_is_missing(crewline, terminal):
    folders = crewline.env["PATH"].split(":")
    crewline.env["PATH"] = ":".join(
        each for each in folders if not shutil.which("codex", path=each)
    )
    pane = terminal("auth", "codex")
    await eventually(lambda: "Install `codex`" in pane.screen())
    pane.send("n")
    assert await eventually(pane.exit_status) == "1"
    assert "`codex` is not on PATH" in pane.screen()


async def test_auth_runs_the_login_then_takes_a_wrapped_token_unseen(crewline, terminal):
    login = ["/bin/sh", "-c", 'echo "login ran: $0"']
    crewline.configure(integrations={"claude-code": {"command": login}})
    pane = terminal("auth", "claude-code")
    await eventually(lambda: "Paste the token" in pane.screen())
    pane.send(f"{API_KEY[:60]}\n {API_KEY[60:]}")
    assert await eventually(pane.exit_status) == "0"
    assert "login ran: setup-token" in pane.screen()
    assert "kkkk" not in pane.screen()
    assert stored(crewline)


async def test_shell_is_sandboxed_and_has_a_terminal_of_its_own(crewline, terminal):
    pane = terminal("shell")
    await eventually(lambda: pane.screen().strip())
    pane.send(f"cat {crewline.home.token_file}; stty size; echo asleep$((1+1)); sleep 100")
    await eventually(lambda: "asleep2" in pane.screen())
    assert "No such file" in pane.screen()
    assert "45 150" in pane.screen()
    pane.press("C-c")
    await eventually(lambda: "^C" in pane.screen())
    pane.send("exit 7")
    assert await eventually(pane.exit_status) == "7"


def test_shell_takes_a_script(crewline):
    assert crewline.run("shell", stdin="echo $((6*7)); exit 3", status=3).strip() == "42"


async def test_an_agent_can_be_seen_joined_left_running_and_ended(
    crewline, github, issue, standin_agent, terminal
):
    crewline.connect(github, integrations={"claude-code": {"command": [str(standin_agent)]}})
    crewline.run("start", "--detach")
    await eventually(lambda: github.app_requests("GET", "/issues"))
    await issue.comment("/crew tidy the docs")
    assert "crewline auth" in await issue.next_reply()
    assert "go on now" in crewline.run("auth", "claude-code", "--stdin", stdin=API_KEY)
    assert "You said: tidy the docs" in await issue.next_reply()

    (group,) = json.loads(crewline.run("status", "--json"))["groups"]
    agent = group["agents"][0]["id"]
    assert re.search(rf"{agent} .* idle .*\n +task 1 +done .*tidy the docs", crewline.run("status"))
    with crewline.client() as client:
        assert client.get(f"/api/groups/{group['id']}").json() == group
    assert f"Did you mean `{agent}`?" in crewline.run("attach", agent[:-1], status=1)

    crewline.run("stop")
    pane = terminal("attach", agent)
    await eventually(lambda: "You said: tidy the docs" in pane.screen())
    crewline.run("stop", "--agents")
    await eventually(pane.exit_status)
    assert "has no terminal" in crewline.run("attach", agent, status=1)
