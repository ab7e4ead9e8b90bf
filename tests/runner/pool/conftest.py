import json
from pathlib import Path

import pytest

from crewline.runner.sandbox import PYTHON
from tests.support.pool import API_KEY, Pool

ECHO = Path(__file__).with_name("echo.py").read_text()


@pytest.fixture
async def unopened(short_path, standin_agent):
    integration = {"command": [str(standin_agent)], "env": {"ANTHROPIC_API_KEY": API_KEY}}
    pool = Pool(short_path, {"integrations": {"claude-code": integration}})
    pool.integration = integration
    yield pool
    await pool.discard()


@pytest.fixture
async def pool(unopened):
    return await unopened.open()


@pytest.fixture
def team(unopened):
    """The group `g`, not yet opened: the stand-ins ann and bob, and the plain cat and dog."""
    command = ["sh", "-c", 'exec "$0" -IS -c "$1" "$HOME/log"', str(PYTHON), ECHO]
    unopened.settings["integrations"]["echo"] = {"kind": "plain", "command": command}
    agents = [{"id": "ann", "name": "Ann Lee"}, {"id": "bob"}]
    agents += [{"id": name, "integration": "echo"} for name in ("cat", "dog")]
    unopened.settings["groups"] = {"g": {"agents": agents}}

    def pasted(agent):
        log = unopened.places.agents / agent / "home/log"
        lines = log.read_text().split("\n")[:-1] if log.exists() else []
        return [json.loads(line) for line in lines]

    unopened.pasted = pasted
    return unopened
