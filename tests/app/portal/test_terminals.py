import os
import re
import shutil
import signal
import subprocess
import time

import psutil
import pytest
from playwright.sync_api import expect

from crewline.app.lock import running
from crewline.app.portal.terminals.proxy import for_ttyd
from crewline.app.portal.terminals.seats import MAX_VIEWERS, Seats
from crewline.runner.errors import UserError
from crewline.runner.terminals.ttyd import find_ttyd
from tests.app.portal.browsing import INJECTION, PHONE, Site

pytestmark = pytest.mark.skipif(not shutil.which("ttyd"), reason="ttyd is not installed")


def tmux(site, *arguments):
    command = ["tmux", "-S", site.home.places.tmux_socket, *arguments]
    return subprocess.run(command, capture_output=True, text=True).stdout.strip()


def ttyds(site):
    found = psutil.process_iter(["name", "cmdline"])
    return [
        each
        for each in found
        if each.info["name"] == "ttyd" and str(site.home.runtime) in str(each.info["cmdline"])
    ]


def rows(page):
    return page.frame_locator("iframe").first.locator(".xterm-rows")


def seat(page):
    return page.locator(".tile [role=status]").first


def enter(page, text=None):
    """Click into the terminal once it is drawn, and send a line."""
    expect(page.locator("iframe").first.content_frame.locator("html")).to_be_attached()
    page.wait_for_function("() => /^\\d+x\\d+/.test(frames[0].document.title)")
    page.locator("iframe").first.click()
    if text:
        page.keyboard.insert_text(text)
        page.keyboard.press("Enter")


@pytest.mark.parametrize(
    ("frame", "from_controller", "from_watcher"),
    [
        (b"0ls\r", b"0ls\r", None),
        (b"0\x1b[I", None, None),
        (b"2rm", b"2", b"2"),
        (b'1{"columns":80,"rows":24}', *[b'1{"columns":80,"rows":24}'] * 2),
        (b'{"AuthToken":"x","columns":80,"rows":24}', *[b'1{"columns":80,"rows":24}'] * 2),
        (b'1{"columns":60000,"rows":24}', None, None),
        (b"1nonsense", None, None),
        (b"9", None, None),
        (b"", None, None),
    ],
)
def test_what_reaches_ttyd(frame, from_controller, from_watcher):
    assert (for_ttyd(frame, True), for_ttyd(frame, False)) == (from_controller, from_watcher)


def test_viewers_are_limited():
    seats = Seats()
    held = [seats.taken("a") for _ in range(MAX_VIEWERS)]
    assert [each.__enter__().in_control for each in held].count(True) == 1
    with pytest.raises(UserError, match="limit"), seats.taken("b"):
        pass


def test_a_missing_ttyd_is_named(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(UserError, match="need ttyd"):
        find_ttyd()


def test_an_agent_is_typed_to_and_watched_by_two(site, visit):
    coder, _ = site.group(
        "desk", {"name": "coder", "role": "builder"}, {"name": INJECTION, "integration": "echo"}
    )
    first = visit.go("/groups/desk/terminals")
    assert not ttyds(site)
    first.get_by_role("button", name="Start coder").click()
    expect(first.locator(".tile [data-state=idle]")).to_be_visible()
    enter(first, f"hello {INJECTION}")
    expect(rows(first)).to_contain_text(f"You said: hello {INJECTION}")

    second = visit.context.new_page()
    second.set_viewport_size(PHONE)
    visit.go(f"/groups/desk/terminals?agent={coder}", second)
    expect(seat(second)).to_contain_text("Watching · 2 viewers")
    enter(second, "unheard")
    second.get_by_role("button", name="Take control").click()
    expect(seat(first)).to_contain_text("Watching")
    enter(second, "my turn")
    for page in first, second:
        expect(rows(page)).to_contain_text("You said: my turn")
        expect(rows(page)).not_to_contain_text("unheard")
    sizes = tmux(site, "list-windows", "-a", "-F", "#{?@viewed,#{window_width}x#{window_height},}")
    assert sizes.split() == ["160x48"] * 2
    second.close()
    pane = f"={coder.replace('.', '+')}:0"
    tmux(
        site, "split-window", "-t", pane, ";", "resize-window", "-t", pane, "-x", "100", "-y", "30"
    )
    first.wait_for_function("() => frames[0].term.cols === 100 && frames[0].term.rows === 30")
    assert tmux(site, "display", "-p", "-t", pane, "#{window_panes}") == "1"
    expect(seat(first)).to_contain_text("You are in control")
    visit.check("terminal")

    first.get_by_role("link", name="Grid").click()
    visit.go("/groups/desk/terminals")
    expect(first.locator(".tile")).to_have_count(2)
    expect(rows(first)).to_contain_text("You said: my turn")
    visit.check("terminals-grid")

    first.close()
    site.until(lambda: not ttyds(site) and "+view" not in tmux(site, "list-sessions"))
    assert site.api("GET", f"/agents/{coder}")["agent"]["running"]
    # Its end is still noticed, though tmux has just announced that its window closed.
    tmux(site, "send-keys", "-t", pane, "crash:", "Enter")
    site.until(lambda: site.api("GET", f"/agents/{coder}")["agent"]["generation"] > 1)


def test_a_phone_has_keys_and_none_reaches_tmux(site, visit):
    [cat] = site.group("pocket", {"name": "cat", "integration": "echo"})
    site.api("POST", f"/agents/{cat}/start")
    visit.page.set_viewport_size(PHONE)
    page = visit.go("/groups/pocket/terminals")
    enter(page)
    box = page.locator("iframe").bounding_box()
    assert box["width"] == PHONE["width"] and box["height"] > PHONE["height"] * 0.75

    # tmux counts whole seconds, and takes the first for attaching.
    attached = max(map(int, tmux(site, "list-clients", "-F", "#{client_created}").split()))
    site.until(lambda: time.time() > attached + 1)
    page.keyboard.press("Shift+Escape")
    expect(page.get_by_role("button", name="History")).to_be_focused()
    serving = ttyds(site)
    site.api("POST", "/groups/pocket/messages", text="a delivery")
    expect(rows(page)).to_contain_text("a delivery", timeout=5000)
    assert ttyds(site) == serving

    for name in "Esc", "Left", "Ctrl":
        page.get_by_role("button", name=name).click()
    for key in "a", "Control+b", "c", "Control+s", "Control+q", "z":
        page.keyboard.press(key)
    expect(rows(page)).to_contain_text("^[^[[D^A^Bc^S^Qz")

    sent = site.api("POST", "/groups/pocket/messages", text="held back")
    page.keyboard.type(" still typing", delay=20)
    expect(rows(page)).to_contain_text("z still typing")
    expect(rows(page)).not_to_contain_text("held back")
    assert "queued" in str(site.api("GET", f"/groups/pocket/messages/{sent['number']}"))

    [pid] = tmux(site, "list-panes", "-t", cat.replace(".", "+"), "-F", "#{pane_pid}").split()
    site.api("POST", f"/agents/{cat}/stop")
    assert pid not in tmux(site, "list-panes", "-a", "-F", "#{pane_pid}").split()
    expect(page.get_by_role("group", name="Last screen")).to_contain_text("still typing")


@pytest.fixture
def own_site(tmp_path, standin_agent):
    site = Site(tmp_path)
    try:
        site.open(
            standin_agent,
            sandbox="bubblewrap",
            limits={"live_agents": 1},
            integrations={
                "claude-code": {"kind": "claude-code", "command": [str(standin_agent)]},
                "shell": {"kind": "plain", "command": ["sh"]},
            },
        )
        yield site
    finally:
        site.close()
    assert "Traceback" not in site.home.log_file.read_text()


def test_a_terminal_is_confined_and_outlasts_crashes(own_site, new_visit):
    site, visit = own_site, new_visit(own_site)
    visit.context.grant_permissions(["clipboard-read", "clipboard-write"])
    _, other = site.group("lab", {"name": "shell", "integration": "shell"}, {"name": "other"})
    site.api("POST", "/agents/shell/start")
    page = visit.go("/groups/lab/terminals")
    enter(page, f"seq 200; ls {site.home.runtime}/*.sock")
    expect(rows(page)).to_contain_text("No such file")
    assert list(site.home.runtime.glob("*.sock"))

    zoom = page.get_by_role("button", name="Zoom")
    zoom.click()
    page.wait_for_function("() => frames[0].scrollY > 0")
    zoom.click()
    page.wait_for_function("() => frames[0].scrollY === 0")
    enter(page)
    page.mouse.wheel(0, -100)
    expect(page.get_by_role("group", name="History")).to_contain_text("1 2 3 4")
    page.keyboard.press("Escape")

    # As if tmux let everything through, which it does in some versions.
    page.evaluate("navigator.clipboard.writeText('echo pasted$((6*7))')")
    sequences = "\x1b]52;c;ZXZpbA==\x07\x1b]8;;http://127.0.0.1/\x07link\x1b]8;;\x07"
    page.evaluate("text => new Promise(go => frames[0].term.write(text, go))", sequences)
    expect(rows(page)).to_contain_text("link")
    assert not rows(page).locator("[class*=underline]").count()
    enter(page, r"clear; printf '\033]52;c;ZXZpbA==\a'; echo done$((1+1))")
    expect(rows(page)).to_contain_text("done2")
    page.keyboard.press("Control+Shift+V")
    page.keyboard.press("Enter")
    expect(rows(page)).to_contain_text("pasted42")
    page.locator("iframe").dblclick(position={"x": 14, "y": 10})
    site.until(lambda: page.evaluate("navigator.clipboard.readText()") == "done2")

    enter(page, r"printf '\033[?1000h\033[?1006h\033[>4;2m'; echo ask$((1+1)); head -1")
    expect(rows(page)).to_contain_text("ask2")
    page.wait_for_function("() => frames[0].term.modes.mouseTrackingMode !== 'none'")
    enter(page)
    page.keyboard.press("Shift+Enter")
    expect(rows(page)).to_contain_text("^[[<0;")
    expect(rows(page)).to_contain_text(re.compile(r"\^\[\[(13;2u|27;2;13~)"))
    page.keyboard.press("Enter")
    page.keyboard.insert_text(r"printf '\033[?1000l\033[>4m'")
    page.keyboard.press("Enter")
    page.wait_for_function("() => frames[0].term.modes.mouseTrackingMode === 'none'")

    def comes_back(word):
        expect(seat(page)).to_contain_text("You are in control")
        enter(page, f"echo {word}$((1+1))")
        expect(rows(page)).to_contain_text(f"{word}2")

    [crashing] = ttyds(site)
    with page.expect_websocket():
        crashing.kill()
    comes_back("crash")

    os.kill(running(site.home).pid, signal.SIGKILL)
    expect(seat(page)).to_have_text("Reconnecting…")
    expect(rows(page)).to_contain_text("crash2")
    site.until(lambda: not ttyds(site) and not list(site.home.runtime.glob("*.sock")))
    site.start()
    comes_back("restart")

    # There is room for one agent, so the idle one hibernates.
    site.api("POST", "/agents/shell/stop")
    visit.go("/groups/lab/terminals?agent=" + other)
    site.api("POST", f"/agents/{other}/start")
    site.api("POST", "/groups/lab/messages", text=f"note {INJECTION}", to=[other])
    expect(rows(page)).to_contain_text("You said")
    site.api("POST", "/agents/shell/start")
    site.api("POST", "/groups/lab/messages", text="true", to=["shell"])
    expect(page.locator(".tile [data-state=hibernating]")).to_be_visible()
    expect(page.get_by_role("group", name="Last screen")).to_contain_text(f"note {INJECTION}")
    visit.check("terminal-hibernating")
    site.api("POST", "/agents/shell/stop")
    page.get_by_role("button", name="Wake other").click()
    expect(seat(page)).to_contain_text("You are in control")
