import pytest

from tests.support.deployment import Deployment

from .traces import PROMPT_LOG


@pytest.fixture
def transport():
    return "webhook"


@pytest.fixture
def unstarted(tmp_path, github, standin_agent, transport):
    with Deployment(tmp_path, github, transport=transport) as deployment:
        deployment.use_agent(standin_agent, STANDIN_LOG=PROMPT_LOG)
        if transport == "poll":
            deployment.config["github"]["polling"] = {"active_seconds": 0.2, "quiet_seconds": 0.2}
        yield deployment
        # pytest shows these only for a test that has failed.
        print(deployment.log)
        for session in deployment.tmux("list-sessions", "-F", "#S").split():
            print(deployment.tmux("capture-pane", "-p", "-t", f"={session}:").rstrip())
    assert "Traceback" not in deployment.log


@pytest.fixture
async def crewline(unstarted):
    await unstarted.start()
    return unstarted
