"""The verbs for groups, agents and messages. Where the process matters, it is a real one."""

import json
import re
import subprocess

import pytest

from crewline.runner.commands import MAX_TEXT_BYTES
from tests.app.in_process import run_verb
from tests.app.installation import EXECUTABLE
from tests.app.team import running_team
from tests.support.pane import Pane
from tests.support.waiting import eventually


@pytest.fixture(scope="module")
def crewline(tmp_path_factory):
    with running_team(tmp_path_factory.mktemp("verbs")) as installation:
        yield installation


@pytest.fixture
def terminal(crewline, short_path):
    panes = []

    def run(*arguments, **variables):
        socket, env = short_path / str(len(panes)), crewline.env | variables
        panes.append(Pane(socket, [EXECUTABLE, *arguments], cwd=crewline.folder, env=env))
        return panes[-1]

    yield run
    for pane in panes:
        pane.close()


def sent(crewline, *arguments, **options):
    number = json.loads(run_verb(crewline, "send", *arguments, "--json", **options))["number"]
    return json.loads(run_verb(crewline, "message", "team", str(number), "--json"))


def test_start_and_stop_take_a_group_or_an_agent(crewline):
    assert re.search(r"echo.otter +started\necho.heron +started", crewline.run("start", "team"))
    assert (
        json.loads(run_verb(crewline, "start", "coder", "--json"))["outcome"] == "already_running"
    )
    assert "coder (echo.otter) is stopped" in run_verb(crewline, "stop", "coder")
    assert re.search(r"coder +🔨 build +echo +stopped", run_verb(crewline, "status"))
    assert "Did you mean `team`?" in run_verb(crewline, "stop", "Taem", status=1)
    # As from a script's unset variable: it must not stop the service.
    crewline.run("stop", "", status=1)
    crewline.run("stop", "team", "--agents", status=2)
    run_verb(crewline, "stop", "team")


@pytest.mark.parametrize("arguments", [["broken"], ["ghost", "--json"]])
def test_a_failed_start_says_why_and_is_not_a_success(crewline, arguments):
    assert "no-such-program" in run_verb(crewline, "start", *arguments, status=1)


def test_send_takes_an_argument_a_file_or_standard_input(crewline):
    everyone = sent(crewline, "team", "two", "words")
    assert (everyone["text"], len(everyone["recipients"])) == ("two words", 2)
    (file := crewline.folder / "note.md").write_text("\ufeff# Café\n")
    direct = sent(crewline, "coder", "--file", file)
    assert direct["text"] == "# Café\n"
    assert [each["agent"] for each in direct["recipients"]] == ["echo.otter"]
    piped = sent(crewline, "team", "--to", "CI/CD person", "--intent", "inform", stdin="piped")
    assert (piped["text"], piped["intent"]) == ("piped", "inform")
    assert re.search(
        r"\(inform, .*\n +piped\n +to echo.heron", run_verb(crewline, "messages", "team")
    )


def test_send_refuses_what_is_not_text_of_the_right_size(crewline):
    (file := crewline.folder / "bad").write_bytes(b"caf\xe9")
    assert "not valid UTF-8" in run_verb(crewline, "send", "team", "-f", file, status=1)
    assert "not valid UTF-8" in crewline.run("send", "team", b"caf\xe9", status=1)
    assert "1 MiB" in run_verb(crewline, "send", "team", stdin="a" * (MAX_TEXT_BYTES + 1), status=1)
    assert "No such file" in run_verb(crewline, "send", "team", "-f", "missing", status=1)


def test_editing_and_a_name_that_is_both_a_group_and_an_agent(crewline):
    assert "crewline agent add twin" in run_verb(crewline, "group", "add", "twin")
    run_verb(crewline, "agent", "add", "twin", "--id", "t1", "--role", "builder")
    assert "twin (t1)" in run_verb(crewline, "agent", "edit", "t1", "--name", "twin")
    assert "crewline group start" in run_verb(crewline, "start", "twin", status=1)
    assert "--all" in run_verb(crewline, "send", "twin", "hi", status=1)
    assert "to t1" in run_verb(crewline, "send", "twin", "hi", "--all")
    run_verb(crewline, "group", "stop", "twin")
    assert run_verb(crewline, "group", "remove", "twin") == "Removed twin.\n"
    assert "twin" not in run_verb(crewline, "group", "list")


def test_no_view_lets_an_agents_text_reach_the_terminal(crewline):
    text = "a\x1b]0;title\x07\x9b2J\u202eb"
    number = str(sent(crewline, "coder", text)["number"])
    run_verb(crewline, "agent", "report", "coder", text, "--blocker", text, "--stage", text)
    for arguments in (
        ["status"],
        ["status", "coder"],
        ["status", "team", "--json"],
        ["messages", "team"],
        ["message", "team", number],
        ["events", "--no-follow"],
        ["logs", "coder"],
    ):
        assert not set(run_verb(crewline, *arguments)) & set("\x1b\x07\x9b\u202e"), arguments
    assert r"a\x1b]0;title" in crewline.run("message", "team", number)
    run_verb(crewline, "agent", "report", "coder", "Fine")


async def test_attach_takes_a_name_and_works_inside_tmux(crewline, terminal):
    assert "Did you mean `coder`?" in crewline.run("attach", "codr", status=1)
    run_verb(crewline, "start", "coder")
    run_verb(crewline, "send", "coder", "seen in the pane")
    pane = terminal("attach", "coder", TMUX="/outer,1,0")
    await eventually(lambda: "seen in the pane" in pane.screen())
    await eventually(lambda: "Ctrl-b Ctrl-b d" in pane.screen())
    pane.press("C-b")
    pane.press("d")
    assert await eventually(pane.exit_status) == "0"


async def test_logs_follows_a_screen_and_the_service(crewline, terminal):
    run_verb(crewline, "start", "coder")
    screen, log = terminal("logs", "coder", "-f"), terminal("logs", "-f")
    run_verb(crewline, "send", "coder", "a later line")
    await eventually(lambda: "a later line" in screen.screen())
    with crewline.home.log_file.open("a") as file:
        file.write("a later record\n")
    await eventually(lambda: "a later record" in log.screen())
    assert run_verb(crewline, "logs", "-n", "1") == "a later record\n"


async def test_watch_and_events_follow_changes_across_a_restart(crewline, terminal):
    run_verb(crewline, "start", "coder")
    watch, events = terminal("status", "team", "--watch"), terminal("events", "team")
    await eventually(lambda: re.search(r"coder .* idle", watch.screen()))

    def noticed():
        run_verb(crewline, "send", "coder", "before")
        return "before" in events.screen()

    await eventually(noticed)
    crewline.run("stop")
    await eventually(lambda: "not running" in watch.screen())
    crewline.serve()
    run_verb(crewline, "stop", "coder")
    await eventually(lambda: re.search(r"coder .* stopped", watch.screen()))
    await eventually(lambda: "coder is stopped" in events.screen())
    numbers = re.findall(r"^ *(\d+)  team", events.screen(), re.M)
    assert len(numbers) == len(set(numbers))
    watch.press("C-c")
    assert await eventually(watch.exit_status) == "0"


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("sta", {"start", "status"}),
        ("group rem", {"remove"}),
        ("start ''", {"broken", "team", "coder", "echo.otter", "echo.heron", "ghost"}),
        ("attach co", {"coder"}),
        ("send team --to echo.h", {"echo.heron"}),
        ("agent add team --role b", {"builder"}),
    ],
)
def test_bash_completes_verbs_and_names(crewline, typed, offered):
    script = f"""
        eval "$({EXECUTABLE} completion bash)"
        COMP_WORDS=(crewline {typed}) COMP_CWORD={len(typed.split())}
        _crewline_completion {EXECUTABLE} && echo "${{COMPREPLY[@]}}"
    """
    done = subprocess.run(["bash", "-c", script], env=crewline.env, capture_output=True, text=True)
    assert set(done.stdout.split()) == offered, done.stderr
