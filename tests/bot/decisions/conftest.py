import pytest

from crewline.bot.decisions import watcher
from tests.support.pool import API_KEY, Pool


@pytest.fixture
async def crew(unstarted_crew, standin_agent, short_path, monkeypatch):
    """The bot on a real runner, whose agents are the stand-in in a sandbox."""
    monkeypatch.setattr(watcher, "EAGER_SECONDS", 0.05)
    agent = {"command": [str(standin_agent)], "env": {"ANTHROPIC_API_KEY": API_KEY}}
    crew = unstarted_crew
    crew.pool = await Pool(short_path, {"integrations": {"claude-code": agent}}).open()
    crew.runner = crew.pool.runner
    await crew.start()
    yield crew
    await crew.stop()
    await crew.pool.discard()
