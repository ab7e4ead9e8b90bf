import pytest

from tests.app.installation import API_KEY, EXECUTABLE
from tests.app.setup.visitor import MIRROR
from tests.support.pane import Pane
from tests.support.waiting import eventually


@pytest.fixture
def terminal(visitor, short_path):
    crewline = visitor.crewline
    pane = Pane(short_path / "tmux", [EXECUTABLE, "setup"], cwd=crewline.folder, env=crewline.env)
    yield pane
    print(pane.screen())  # shown if the test fails
    pane.close()


async def answer(terminal, question, text):
    def is_asked():
        return question in terminal.screen().rstrip().rpartition("\n")[2]

    await eventually(is_asked, interval=0.05)
    terminal.send(text) if text else terminal.press("Enter")


async def begin(terminal, hub):
    await answer(terminal, "GitHub's address", hub.url)
    await answer(terminal, "Organisation", "acme")
    await answer(terminal, "Public URL", "")


async def test_the_whole_set_up_with_no_browser_on_this_machine(visitor, terminal, hub):
    await begin(terminal, hub)
    app = hub.add_app("By hand", hub.organization)
    await answer(terminal, "App ID", str(app.id + 1))
    await answer(terminal, "private key", app.pem.strip())
    await answer(terminal, "Try again", "y")
    assert f"Check that the key belongs to App {app.id + 1}" in terminal.screen()
    assert visitor.config.github is None
    await answer(terminal, "App ID", str(app.id))
    await answer(terminal, "private key", app.pem)
    await eventually(lambda: "/installations/new" in terminal.screen())
    hub.install(hub.organization)
    await answer(terminal, "once it is installed", "")
    await answer(terminal, "username", "operator")
    await answer(terminal, "Is that you?", "y")
    await answer(terminal, "Number or owner/name", "1")
    await answer(terminal, "Which CLI", "Claude-Code")
    await answer(terminal, "subscription", "n")
    await answer(terminal, "Paste the token", API_KEY)
    await answer(terminal, "Allow them?", "y")
    await answer(terminal, "Other hosts", "")
    await answer(terminal, "mentions you", "")

    assert await eventually(terminal.exit_status, timeout=30, interval=0.1) == "0"
    screen = terminal.screen()
    assert f"{hub.url}/organizations/acme/settings/apps/new?name=crewline-" in screen
    assert "Your crew is ready" in screen
    assert visitor.config.network.allow == [MIRROR]
    assert app.pem.splitlines()[1] not in screen
    assert (visitor.home.keys / "app.pem").read_text() == app.pem
    assert [mention.issue.repo for mention in hub.notified(hub.operator)] == [hub.control]


async def test_a_redirect_that_did_not_load_can_be_pasted(visitor, terminal, hub):
    await begin(terminal, hub)
    back = visitor.create_on_github(hub, organisation="acme")
    await answer(terminal, "App ID", f"http://127.0.0.1:7433/setup/{back}")
    await eventually(lambda: "once it is installed" in terminal.screen())
    assert visitor.config.github.app_id == hub.app.id
