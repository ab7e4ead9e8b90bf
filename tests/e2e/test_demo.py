"""The contract that programs outside rely on when they drive `make demo`."""

import json
import os
import shlex
import signal
import subprocess
import sys
from contextlib import ExitStack, suppress
from pathlib import Path

import httpx
import psutil
import pytest

from crewline.app.home import Home
from tests.support.deployment import DUMMY_API_KEY, EXECUTABLE, end_agents, is_running
from tests.support.tools import ROOT
from tests.support.waiting import eventually


class Demo:
    def __init__(self, cwd, **variables):
        self.folder = cwd / variables["DEMO_DIR"]
        env = {"PATH": os.environ["PATH"], "HOME": str(cwd), "LANG": "C.UTF-8"}
        self.process = subprocess.Popen(
            [sys.executable, "-m", "tests.demo"],
            cwd=cwd,
            env=env | {"PYTHONPATH": str(ROOT)} | variables,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            start_new_session=True,
        )

    async def ready(self, *, other_than=None):
        def summary():
            assert self.process.poll() is None, self.process.stdout.read()
            with suppress(FileNotFoundError):
                found = json.loads((self.folder / "demo.json").read_text())
                return found != other_than and found

        return await eventually(summary, timeout=60)

    def processes(self):
        socket = Home(self.folder / "home").places.tmux_socket
        tmux = subprocess.check_output(["tmux", "-S", socket, "display", "-p", "#{pid}"])
        heads = [psutil.Process(self.process.pid), psutil.Process(int(tmux))]
        return [each for head in heads for each in (head, *head.children(recursive=True))]

    def output(self, status):
        printed, _ = self.process.communicate(timeout=30)
        assert self.process.returncode == status, printed
        assert "Traceback" not in printed
        return printed

    def discard(self):
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()
        self.process.stdout.close()
        end_agents(Home(self.folder / "home"))


@pytest.fixture
def start_demo(tmp_path):
    with ExitStack() as started:

        def start(**variables):
            demo = Demo(tmp_path, **{"DEMO_DIR": "demo"} | variables)
            started.callback(demo.discard)
            return demo

        yield start


def write_script(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)


def client(url, token):
    headers = {"Authorization": f"Bearer {token}"}
    return httpx.Client(base_url=url, headers=headers, trust_env=False, verify=False)


async def test_it_can_be_driven_from_outside_and_leaves_nothing_running(start_demo, tmp_path):
    write_script(tmp_path / "own", f'echo >> {tmp_path}/starts; exec {EXECUTABLE} "$@"')
    demo = start_demo(DEMO_DIR=f"a folder/{'long' * 30}", CREWLINE="./own")
    facts = await demo.ready()
    assert set(facts["tokens"]) == {"operator", "writer", "stranger"}
    assert facts["control"] != facts["repo"]
    assert Path(facts["home"], "config.yaml").is_relative_to(demo.folder)
    assert "Another demo is running" in start_demo(DEMO_DIR=str(demo.folder)).output(1)

    clone, git = shlex.quote(facts["git"]), "git -c user.name=o -c user.email=o@example.com"
    push = f"{git} commit -q --allow-empty -m Pushed && git push -q"
    script = f"git clone -q {clone} clone && cd clone && {sys.executable} -m unittest && {push}"
    subprocess.run(script, shell=True, cwd=tmp_path, check=True, capture_output=True)

    pid_file = Path(facts["pid_file"])
    os.kill(int(pid_file.read_text()), signal.SIGKILL)
    with client(f"{facts['api']}/repos", facts["tokens"]["operator"]) as api:
        repo = api.get(facts["repo"]).json()
        assert (repo["private"], repo["default_branch"]) == (True, "main")
        issue = {"title": "From outside", "body": "/crew look\nrun: git log -1 --format=%s"}
        number = api.post(f"{facts['repo']}/issues", json=issue).json()["number"]

        def replies():
            comments = api.get(f"{facts['repo']}/issues/{number}/comments").json()
            return [each["body"] for each in comments if each["body"].startswith("@operator")]

        [reply] = await eventually(replies, timeout=30, interval=0.1)
    assert "Pushed" in reply
    assert (tmp_path / "starts").read_text() == "\n\n"
    with client(facts["portal"], facts["portal_token"]) as portal:
        assert len(portal.get("/api/groups").json()) == 2
        assert f'href="{repo["html_url"]}/issues/{number}"' in portal.get("/").text

    processes = demo.processes()
    demo.process.terminate()
    printed = demo.output(0)
    assert [each for each in processes if is_running(each)] == []
    for text in ("👀", "grommet", "🚀", f"{repo['html_url']}/issues/1", facts["portal"]):
        assert text in printed


async def test_it_polls_needs_no_sandbox_and_takes_over_a_used_folder(start_demo, tmp_path):
    killed = start_demo()
    old_facts = await killed.ready()
    leftovers = killed.processes()
    killed.process.kill()
    killed.process.wait()

    write_script(tmp_path / "broken/bwrap", "echo 'bwrap: No permissions' >&2; exit 1")
    demo = start_demo(TRANSPORT="poll", PATH=f"{tmp_path}/broken:{os.environ['PATH']}")
    await demo.ready(other_than=old_facts)
    processes = demo.processes()
    os.killpg(demo.process.pid, signal.SIGINT)  # as Ctrl+C does
    printed = demo.output(0)
    assert "No sandbox can start here" in printed
    assert "by polling" in printed
    assert [each for each in [*leftovers, *processes] if is_running(each)] == []


async def test_the_users_own_agent_brings_the_usual_login(start_demo, standin_agent, tmp_path):
    own = {"AGENT": "claude-code", "PATH": f"{standin_agent.parent}:{os.environ['PATH']}"}
    assert f"{EXECUTABLE} auth claude-code" in start_demo(**own).output(1)

    subprocess.run(
        [EXECUTABLE, "auth", "claude-code", "--stdin"],
        input=DUMMY_API_KEY.encode(),
        env={"PATH": own["PATH"], "HOME": str(tmp_path)},
        cwd=tmp_path,
        check=True,
    )
    demo = start_demo(**own)
    await demo.ready()
    demo.process.terminate()
    assert "You said: add a --json flag" in demo.output(0)
    assert DUMMY_API_KEY not in (demo.folder / "home/config.yaml").read_text()


def test_it_removes_nothing_that_it_did_not_make(start_demo, tmp_path):
    (tmp_path / "demo/home").mkdir(parents=True)
    (tmp_path / "demo/home/notes").write_text("mine")
    assert "Choose another DEMO_DIR" in start_demo().output(1)
    assert (tmp_path / "demo/home/notes").read_text() == "mine"
