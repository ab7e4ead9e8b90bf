import asyncio
import subprocess
import sys

import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

from crewline.runner.messages.envelope import pasteable, seal
from crewline.runner.terminals.control import ControlClient, TmuxError, quote
from crewline.runner.terminals.panes import Panes
from tests.support.deployment import is_running
from tests.support.waiting import eventually

AWKWARD = st.text(
    st.sampled_from("\"'\\$~#{};%\n\t -aé🚀\x1b\x9b\r[") | st.characters(codec="utf-8")
)


@pytest.fixture
def socket(short_path):
    yield short_path / "tmux"
    subprocess.run(["tmux", "-S", short_path / "tmux", "kill-server"], capture_output=True)


def test_any_text_passes_through_tmux_unchanged(socket):
    with asyncio.Runner() as loop:
        client = ControlClient(socket, lambda _: None, lambda: None)
        saved = socket.with_name("saved")

        @given(AWKWARD.map(pasteable).filter(bool))
        def check(text):
            loop.run(client.run(f"set-buffer -b b -- {quote(text)} ; save-buffer -b b {saved}"))
            assert saved.read_bytes() == text.encode()

        check()
        loop.run(client.close())


@given(AWKWARD, AWKWARD, AWKWARD)
def test_an_envelope_is_inert_at_both_ends_and_has_no_control_characters(heading, context, text):
    sealed = seal("1-ab", heading, context, text)
    assert sealed.startswith("[crewline 1-ab]")
    assert sealed.endswith("[end 1-ab]")
    assert not {"\x1b", "\x9b", "\r", "\x03"} & set(sealed)


async def test_pastes_leave_nothing_behind_in_the_server(socket):
    panes, script = Panes(socket, lambda _: None), socket.with_name("script")
    script.write_text("stty raw -echo; echo ready; exec cat > /dev/null")
    await panes.open("a", script)
    await eventually(lambda: panes.screen("a"))
    server, sizes = psutil.Process(await panes.pid("a")).parent(), []
    for _ in range(20):
        assert all(await asyncio.gather(*(panes.paste("a", "text", "1") for _ in range(50))))
        sizes.append(server.memory_info().rss)
    await panes.close()
    assert sizes[-1] - sizes[4] < 500_000


async def test_a_dead_or_missing_pane_gets_no_paste_and_the_server_lives(socket):
    changed = []
    panes = Panes(socket, changed.append)
    script = socket.with_name("script")
    script.write_text("exec cat")
    await panes.open("a.lives", script)
    script = socket.with_name("dying")
    script.write_text("read line; exit 3")
    await panes.open("a.dies", script)
    changed.clear()
    await panes.press("a.dies", "Enter")
    await eventually(lambda: changed == ["a.dies"])
    assert (await panes.look("a.dies")).exit_status == 3
    assert not await panes.paste("a.dies", "text", "mark")
    assert not await panes.paste("a", "text", "mark")
    assert await panes.look("a") is None
    assert await panes.paste("a.lives", "text", "mark")
    assert (await panes.look("a.lives")).pasted == "mark"
    await panes.close()


async def test_a_refused_command_does_not_disturb_the_next(socket):
    client = ControlClient(socket, lambda _: None, lambda: None)
    bad, good = await asyncio.gather(
        client.run("no-such-command"), client.run("display -p fine"), return_exceptions=True
    )
    assert isinstance(bad, TmuxError)
    assert good == ["fine"]
    await client.close()


async def test_a_long_paste_arrives_whole_and_leaves_no_copy_behind(short_path):
    (folder := short_path / "#S #{x}").mkdir()
    socket, script, got = folder / "tmux", folder / "script", short_path / "got"
    text = '"$HOME" ~ \\ #{pane_id} é🚀\n' * 5000
    panes = Panes(socket, lambda _: None)
    try:
        script.write_text(f"stty raw -echo; exec cat > {got}")
        await panes.open("lives", script)
        await eventually(got.exists)
        script.write_text("exit 1")
        await panes.open("dead", script)

        async def has_died():
            return (await panes.look("dead")).dead

        await eventually(has_died)
        assert not await panes.paste("dead", text, "mark")
        assert not await panes.paste("missing", text, "mark")
        assert await panes.paste("lives", text, "mark")
        await eventually(lambda: got.read_bytes() == f"{text}\r".encode())
        assert subprocess.check_output(["tmux", "-S", socket, "list-buffers"]) == b""
        assert sorted(folder.iterdir()) == [script, socket]
    finally:
        await panes.close()
        subprocess.run(["tmux", "-S", socket, "kill-server"], capture_output=True)


SERVICE = """
import asyncio, pathlib, sys
from crewline.runner.terminals.control import ControlClient

async def main():
    client = ControlClient(pathlib.Path(sys.argv[1]), lambda _: None, lambda: None)
    print(*await client.run("new-session -d cat ; display -p '#{pid}'"), flush=True)
    await asyncio.sleep(60)

asyncio.run(main())
"""


@pytest.mark.parametrize("attempt", range(4))
async def test_tmux_can_exit_though_the_service_is_killed_meanwhile(socket, attempt):
    with subprocess.Popen(
        [sys.executable, "-c", SERVICE, socket], stdout=subprocess.PIPE
    ) as service:
        server = psutil.Process(int(service.stdout.readline()))
        with subprocess.Popen(["tmux", "-S", socket, "kill-server"]):
            service.kill()
    await eventually(lambda: not is_running(server))
