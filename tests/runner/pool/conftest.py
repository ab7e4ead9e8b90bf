import pytest

from tests.support.pool import API_KEY, Pool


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
