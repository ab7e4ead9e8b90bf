"""`crewline attach` on a hub, for an agent on another machine."""

from crewline.runner.cluster.broker_process import stop_broker
from tests.support.cluster import free_url
from tests.support.deployment import Deployment
from tests.support.forking import EXECUTABLE
from tests.support.pane import Pane
from tests.support.waiting import eventually


async def test_a_remote_agent_is_attached_to(short_path, github, standin_agent):
    with (
        Deployment(short_path / "hub", github) as hub,
        Deployment(short_path / "gpu", github) as gpu,
    ):
        for machine in (hub, gpu):
            del machine.config["github"]
            machine.use_agent(standin_agent)
        hub.config["cluster"] = {"url": free_url()}
        hub.config["roles"] = {"trainer": {"runs_on": ["cuda"]}}
        hub.config["groups"] = {"team": {"agents": [{"id": "coder", "role": "trainer"}]}}
        gpu.config["cluster"] = {"labels": ["cuda"]}
        try:
            await hub.start()
            gpu.run("runner", "join", "--no-start", stdin=hub.run("runner", "invite", "gpu"))
            await gpu.start()
            await eventually(hub.groups, timeout=60)
            hub.run("start", "coder")
            await types_and_leaves(hub, gpu, short_path)
        finally:
            hub.close()
            stop_broker(hub.home.broker_folder)


async def types_and_leaves(hub, gpu, folder):
    argv = [EXECUTABLE, "attach", "coder"]
    pane = Pane(folder / "user", argv, cwd=folder, env=hub.environment)
    try:
        await eventually(lambda: "❯" in pane.screen(), timeout=60)  # noqa: RUF001
        pane.send("from afar")
        await eventually(lambda: "You said: from afar" in pane.screen(), timeout=60)
        assert "Ctrl-b d leaves it running" in pane.screen()
        width = ("display", "-p", "-t", "=coder:", "#{window_width}")
        await eventually(lambda: "150" in str(gpu.tmux(*width)))
        pane.press("C-b", "d")
        assert await eventually(pane.exit_status, timeout=60) == "0"
        assert "[detached from coder]" in pane.screen()
    finally:
        pane.close()
