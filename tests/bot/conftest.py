from contextlib import AsyncExitStack

import pytest

from crewline.app.plugins.host import Plugins
from crewline.bot.commands import retrying
from crewline.bot.plugins.settings import PluginsSettings
from crewline.bot.service import open_bot
from crewline.bot.settings import GitHubSettings
from crewline.runner.storage import Database
from tests.bot.memory_runner import MemoryRunner
from tests.support.waiting import eventually


class Crew:
    """The whole bot against the GitHub stand-in. It can be stopped and started again."""

    def __init__(self, github, db, keys):
        self.github, self.db, self.keys = github, db, keys
        self.runner = MemoryRunner()
        self.bot = self.plugins = None
        self._scope = AsyncExitStack()

    async def start(self, *, webhooks=True, plugins=None, **settings):
        """`plugins` is that section of the config. Crewline's own run by default."""
        github = self.github
        await self.stop()
        defaults = {
            "url": github.url,
            "app_id": github.app.id,
            "control_repository": github.control.full_name,
            "operators": {"users": [github.operator.id]},
            "writes": {"burst": 80},
            "overview": False,
            "polling": {} if webhooks else {"active_seconds": 0.05, "quiet_seconds": 0.05},
        }
        self.plugins = Plugins(self.db, self.runner, self.keys)
        opening = open_bot(
            *(GitHubSettings(**defaults | settings), self.db, self.runner, self.keys, []),
            plugins_settled=self.plugins.settled,
        )
        self.bot = await self._scope.enter_async_context(opening)
        await self._scope.enter_async_context(self.plugins.closing())
        self.configure_plugins(plugins or {})
        await self.plugins.settled()
        if webhooks:
            github.webhooks.send_to(self.bot.webhook)
        await eventually(self.bot.repositories.all)

    def configure_plugins(self, sections):
        self.plugins.follow(PluginsSettings.model_validate(sections), self.bot.parts)

    async def stop(self):
        await self.github.webhooks.settled()
        await self._scope.aclose()

    async def settled(self):
        """Wait until every webhook so far has been dealt with."""

        async def nothing_pending():
            return not await self.db.one("SELECT 1 FROM inbox WHERE outcome IS NULL")

        await self.github.webhooks.settled()
        await eventually(nothing_pending)

    async def requests(self):
        await self.settled()
        return self.runner.texts

    async def context(self, task=-1, after=None):
        await self.settled()
        keys = [command.key for command in self.runner.submitted]
        return await self.runner.host.context(keys[task], None if after is None else keys[after])


@pytest.fixture
async def unstarted_crew(github, tmp_path, monkeypatch):
    monkeypatch.setattr(retrying, "FIRST_PAUSE", 0.005)
    github.write_keys(tmp_path)
    async with Database.open(tmp_path / "crew.db") as db:
        crew = Crew(github, db, tmp_path)
        yield crew
        await crew.stop()


@pytest.fixture
async def crew(unstarted_crew):
    await unstarted_crew.start()
    return unstarted_crew
