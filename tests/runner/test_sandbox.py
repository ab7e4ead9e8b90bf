import asyncio
import os
import shutil
import socket
import subprocess
import sys
import uuid
from pathlib import Path

import psutil
import pytest

from crewline.runner.errors import TooLarge, UserError
from crewline.runner.sandbox import (
    PROXY_SOCKET,
    PYTHON,
    Confinement,
    Sandbox,
    read_file,
    sandbox_problem,
    serve_forward,
    serve_proxy,
)
from crewline.runner.sandbox.diagnosis import explain
from tests.support.gates import gate_for
from tests.support.pane import Pane
from tests.support.waiting import eventually


def write(path, text="CANARY", mode=0o644):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(mode)
    return path


@pytest.fixture
def work(short_path):
    folder = short_path / "state/workspaces/mine"
    folder.mkdir(parents=True)
    return folder


@pytest.fixture
def sockets(short_path):
    folder = short_path / "run/a,b: c"
    folder.mkdir(parents=True)
    return folder


@pytest.fixture
def shell(short_path, work):
    async def run(script, **options):
        sandbox = Sandbox(True, [short_path / "state", short_path / "run"])
        result = await sandbox.run(["sh", "-c", script], Confinement(work, **options))
        assert not result.stderr.startswith(b"bwrap"), result.stderr
        return result.stdout.decode().strip()

    return run


def processes_with(mark):
    everything = psutil.process_iter(["cmdline"])
    return [each for each in everything if mark in " ".join(each.info["cmdline"] or ())]


@pytest.mark.parametrize("parent_mounted", [False, True])
async def test_private_folders_never_show(shell, short_path, work, sockets, parent_mounted):
    for name in ("state/keys/app.pem", "state/crewline.db", "state/workspaces/other/file"):
        write(short_path / name)
    write(work / "own")
    with socket.socket(socket.AF_UNIX) as tmux:
        tmux.bind(str(short_path / "run/tmux"))
        read = (short_path,) if parent_mounted else ()
        found = await shell(f"find {short_path} ! -type d", read=read, sockets=sockets)
    assert found == str(work / "own")


async def test_nothing_of_the_services_process_or_roots_rights_shows(shell, monkeypatch):
    monkeypatch.setenv("SERVICE_SECRET", "CANARY")
    seen = await shell("cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline", env={"GIVEN": "yes"})
    assert "GIVEN=yes" in seen
    assert "CANARY" not in seen
    assert Path("/proc/self/cmdline").read_text() not in seen
    assert await shell("grep CapEff /proc/self/status") == "CapEff:\t0000000000000000"
    assert await shell("find /etc /run /var -type f ! -perm -o=r; echo end") == "end"
    for kind in ("net", "pid", "ipc"):
        namespace = Path("/proc/self/ns", kind)
        assert await shell(f"readlink {namespace}") not in ("", str(namespace.readlink()))


async def test_toolchains_work_and_the_rest_of_the_home_is_absent(shell, short_path, monkeypatch):
    home = short_path / "home"
    secrets = (
        ".ssh/id .netrc .cargo/credentials.toml .local/share/keyrings/k conda/.condarc"
        " project/.git/config project/.env project/lib/code project/.venv/pip.conf"
    )
    for name in secrets.split():
        write(home / name)
    package = home / "project/.tools/node_modules"
    for data in (home / "conda/conda-meta/x", home / "project/.venv/pyvenv.cfg", package / "x"):
        write(data, "works\n")
    for program, script in {
        "conda/bin/a": f"cat {home}/conda/conda-meta/x",
        "project/.venv/bin/b": f"cat {home}/project/.venv/pyvenv.cfg",
        "project/.tools/node_modules/c/cli": f"cat {package}/x",
        "project/d": "echo works",
        ".cargo/bin/e": 'cat "$RUSTUP_HOME/settings.toml"',
    }.items():
        write(home / program, f"#!/bin/sh\n{script}", 0o755)
    write(home / ".rustup/settings.toml", "works\n")
    (home / ".local/bin").mkdir()
    (home / ".local/bin/c").symlink_to(package / "c/cli")
    (home / ".local/bin/d").symlink_to("../../project/d")
    folders = ("conda/bin", "project/.venv/bin", ".local/bin", ".cargo/bin", "project", "")
    monkeypatch.setenv("PATH", ":".join(str(home / name) for name in folders), prepend=":")
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.delenv("RUSTUP_HOME", raising=False)
    assert (await shell("a; b; c; d; e")).split() == ["works"] * 5
    assert await shell(f"grep -rl CANARY {home}; touch {home}/conda/x || echo end") == "end"


async def test_an_agents_link_mounts_nothing(short_path, work):
    (work / "tool").symlink_to(write(short_path / "secret", "#!/bin/sh\necho CANARY", 0o755))
    result = await Sandbox(True, ()).run(["./tool"], Confinement(work))
    assert (result.returncode, result.stdout) == (127, b"")


async def test_read_only_and_masked_paths(shell, work):
    masked = (write(work / ".cli/hook").parent, write(work / ".mcp.json"), work / "absent")
    script = "cat .cli/* .mcp.json; touch new || echo refused; touch ~/x && echo home"
    assert await shell(script, masked=masked, workdir_writable=False) == "refused\nhome"
    (work / "link").symlink_to("/proc/self/cwd/.cli")
    with pytest.raises(UserError, match="leaves the workspace"):
        await shell("true", masked=(work / "link",))


@pytest.mark.parametrize("enabled", [True, False])
async def test_input_output_status_and_errors(work, enabled, monkeypatch):
    monkeypatch.setenv("SERVICE_SECRET", "CANARY")
    sandbox, confinement = Sandbox(enabled, ()), Confinement(work)
    script = 'cat; pwd; echo "$SERVICE_SECRET$https_proxy$0"; exit 7'
    result = await sandbox.run(["sh", "-c", script, "a 'b' $c"], confinement, stdin=b"in ")
    assert (result.returncode, result.stdout.decode()) == (7, f"in {work}\na 'b' $c\n")
    with pytest.raises(UserError, match="`no-such-cli` is not on PATH"):
        sandbox.launch(["no-such-cli"], confinement)
    with pytest.raises(UserError, match="not a valid name"):
        sandbox.launch(["true"], Confinement(work, env={"A;b": ""}))
    with pytest.raises(TooLarge):
        await sandbox.run(["yes"], confinement)
    mark = uuid.uuid4().hex
    with pytest.raises(TimeoutError):
        await sandbox.run(["sh", "-c", "(sleep 99; :) & wait", mark], confinement, timeout=0.1)
    await eventually(lambda: not processes_with(mark))


async def test_relays_listen_from_the_start_and_outlast_their_servers(work, sockets):
    async def greet(reader, writer):
        await reader.readuntil(b"\r\n\r\n")
        writer.write(b"HTTP/1.0 200 OK\r\n\r\nhello")
        writer.close()

    async def resolve(host, port):
        return ["127.0.0.1"]

    client = (
        "import sys, urllib.request as web\n"
        "for url in sys.stdin: print(web.urlopen(url.strip()).read().decode(), flush=True)"
    )
    confinement = Confinement(work, sockets=sockets, ports={4000: "model"})
    launch = Sandbox(True, ()).launch([str(PYTHON), "-c", client], confinement)
    process = await asyncio.create_subprocess_exec(
        *launch.argv, env=launch.env, stdin=subprocess.PIPE, stdout=subprocess.PIPE
    )
    async with await asyncio.start_server(greet, "127.0.0.1", 0) as server:
        port = server.sockets[0].getsockname()[1]
        for _restart in range(2):
            process.stdin.write(f"http://127.0.0.1:4000\nhttp://model.test:{port}\n".encode())
            gate = gate_for(f"model.test:{port}")
            proxy = await serve_proxy(sockets / PROXY_SOCKET, gate, resolve=resolve)
            forward = await serve_forward(sockets / "model", "127.0.0.1", port)
            assert [await process.stdout.readline() for _ in range(2)] == [b"hello\n"] * 2
            proxy.close()
            forward.close()
    process.stdin.close()
    assert await process.wait() == 0


TUI = """
import os, signal, socket, sys
signal.signal(signal.SIGWINCH, lambda *_: print("columns", os.get_terminal_size().columns))
try:
    print("ready", os.environ["SECRET"])
    while True:
        signal.pause()
except KeyboardInterrupt:
    print("interrupted")
status = int(input())
socket.create_connection(("127.0.0.1", 4000))
sys.exit(status)
"""


@pytest.mark.parametrize("ending", ["exit", "close"])
async def test_in_a_pane(short_path, work, sockets, ending):
    secret = "it's $CANARY"
    confinement = Confinement(work, sockets=sockets, ports={4000: "x"}, env={"SECRET": secret})
    launch = Sandbox(True, ()).launch([str(PYTHON), "-c", TUI], confinement)
    assert "CANARY" not in " ".join(launch.argv)
    script = write(short_path / "launch", launch.script())
    pane = Pane(short_path / "tmux", ["/bin/sh", script], cwd=work, env={})
    try:
        await eventually(lambda: f"ready {secret}" in pane.screen())
        inside = processes_with(str(sockets))[0].children(recursive=True)
        assert "socat" in {process.name() for process in inside}
        subprocess.run(["tmux", "-S", short_path / "tmux", "resize-window", "-x77"], check=True)
        await eventually(lambda: "columns 77" in pane.screen())
        pane.press("C-c")
        await eventually(lambda: "interrupted" in pane.screen())
        if ending == "exit":
            pane.press("5", "Enter")
            assert await eventually(pane.exit_status) == "5"
    finally:
        pane.close()
    await eventually(lambda: not any(map(alive, inside)))


def alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


AS_ANOTHER_USER = """
import asyncio, os, sys
from pathlib import Path
from crewline.runner.sandbox import Confinement, Sandbox, sandbox_problem
root, work = map(Path, sys.argv[1:])
if os.getuid() == 0:
    os.setgroups([]), os.setgid(54321), os.setuid(54321)
assert (problem := sandbox_problem()) is None, problem
script = f"id -u; touch made; find {root}/state -type f"
sandbox, confinement = Sandbox(True, [root / "state"]), Confinement(work, read=(root,))
print(asyncio.run(sandbox.run(["sh", "-c", script], confinement)).stdout.decode())
"""


def test_it_works_without_root(short_path, work):
    write(short_path / "state/key")
    short_path.chmod(0o755)
    work.chmod(0o777)
    # The checkout may lie where another user cannot go, so the programs come along.
    folders = []
    for name in ("bwrap", "socat"):
        program = Path(shutil.which(name)).resolve()
        if not program.is_relative_to("/usr"):
            shutil.copytree(program.parents[1], short_path / name, symlinks=True)
            folders.append(f"{short_path}/{name}/bin")
    env = {"PATH": ":".join([*folders, os.defpath]), "HOME": str(short_path / "home")}
    argv = [sys.executable, "-c", AS_ANOTHER_USER, short_path, work]
    seen = subprocess.check_output(argv, env=env, text=True)
    assert seen.split() == [str(os.getuid() or 54321), str(work / "made")]


def test_a_problem_comes_with_its_fix(monkeypatch):
    assert sandbox_problem() is None
    ubuntu = {"kernel.apparmor_restrict_unprivileged_userns": "1"}
    problem = explain("bwrap: setting up uid map: Permission denied", Path("/x/bwrap"), ubuntu.get)
    assert '"/x/bwrap" flags=(unconfined)' in problem.fix
    assert "sysctl" in explain("no", Path("/x"), {"user.max_user_namespaces": "0"}.get).fix
    assert "sandbox: none" in explain("no", Path("/x"), {}.get).fix
    monkeypatch.setattr(sys, "platform", "darwin")
    assert "only on Linux" in sandbox_problem().cause


def test_the_reader_takes_a_slice_of_a_regular_file(work):
    write(work / "a/b", "0123456789")
    assert read_file(work, "a/b", offset=2, limit=3) == b"234"
    assert read_file(work, "a/b", offset=99, limit=3) == b""


@pytest.mark.parametrize("name", ["link", "up/key", "../key", "pipe", "pipe/x", ".", "/a", "a\0"])
def test_the_reader_refuses_all_else(work, name):
    (work / "link").symlink_to(write(work.parent / "key"))
    (work / "up").symlink_to("..")
    os.mkfifo(work / "pipe")
    with pytest.raises(OSError):
        read_file(work, name, limit=10)
