import asyncio
import re
import tomllib
from pathlib import Path

import yaml

from tests.support.deployment import Deployment
from tests.support.waiting import eventually

PAGE = (Path(__file__).parents[3] / "docs/plugins.md").read_text()


def block(language):
    return re.search(rf"```{language}\n(.*?)```", PAGE, re.DOTALL)[1]


async def test_the_example_runs_beside_a_broken_plugin(tmp_path, github, standin_agent, issue):
    assert len(block("python").splitlines()) <= 30
    entries = tomllib.loads(block("toml"))["project"]["entry-points"]["crewline.plugins"]
    [(name, target)] = entries.items()
    with Deployment(tmp_path, github) as service:
        service.use_agent(standin_agent)
        service.install_plugin("broken", "broken:It", "import a_missing_library")
        service.install_plugin(name, target, block("python"))
        service.config["plugins"] |= yaml.safe_load(block("yaml"))["plugins"]
        await service.start()

        alert = "PUT", "/plugins/alerts/disk-7", '"The disk is full"'
        token = {"Authorization": f"Bearer {service.home.token()}"}
        assert (await asyncio.to_thread(service.request, *alert))[0] == 401
        for _ in range(2):
            assert await asyncio.to_thread(service.request, *alert, token) == (200, {"task": 1})
        answer = service.home.root / "alerts/1.md"
        await eventually(lambda: answer.exists() and answer.read_text(), timeout=30)
        assert answer.read_text() == "You said: Find the cause: The disk is full"
        await issue.comment("/crew alerts")
        assert "Alerts looked into: 1" in await issue.next_reply()

        status = " ".join((await asyncio.to_thread(service.run, "status")).split())
        assert "incidents" in status
        assert "broken failed" in status and "No module named 'a_missing_library'" in status
