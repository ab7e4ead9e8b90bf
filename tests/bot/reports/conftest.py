import pytest

from tests.support.pool import API_KEY, Pool


@pytest.fixture
async def crew(unstarted_crew, standin_agent, short_path):
    """The bot on a real runner, whose agents are the stand-in in a sandbox."""
    agent = {"command": [str(standin_agent)], "env": {"ANTHROPIC_API_KEY": API_KEY}}
    settings = {"integrations": {"claude-code": agent}, "roles": {"triager": {}}}
    crew = unstarted_crew
    crew.pool = await Pool(short_path, settings).open()
    crew.runner = crew.pool.runner
    await crew.start(role_tokens={"triager": {"issues": "read"}})
    yield crew
    await crew.stop()
    await crew.pool.discard()
