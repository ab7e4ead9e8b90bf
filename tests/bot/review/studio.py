"""The reviewer in a whole service that has no GitHub, on a repository of the test's."""

import asyncio
import json
import subprocess
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from itertools import count

from crewline.app.config import load_config
from crewline.app.service import Service
from crewline.bot.review import plugin
from crewline.bot.review.values import ReviewRequest
from crewline.runner.shipping.commands import CompareLocally
from crewline.runner.tasks.commands import FindTask
from tests.standins.github.git import ENVIRONMENT
from tests.support.pool import API_KEY
from tests.support.waiting import eventually


class Project:
    def __init__(self, folder, files):
        self.folder = folder
        folder.mkdir()
        self.git("init", "-qb", "main")
        self.commit(files)
        self.git("switch", "-qc", "change")

    def commit(self, files):
        for name, text in files.items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_text(text)
        self.git("add", "-Af")
        self.git("commit", "-qm", "Change it")

    def git(self, *arguments):
        command = ["git", "-c", "user.name=a", "-c", "user.email=a@example.com", *arguments]
        subprocess.run(command, cwd=self.folder, env=ENVIRONMENT, check=True)


def integration(agent, **env):
    env = {"ANTHROPIC_API_KEY": API_KEY, **env}
    return {"kind": "claude-code", "command": [str(agent)], "env": env}


def call(tool, **arguments):
    return f"call: {tool} {json.dumps(arguments)}"


class Studio:
    def __init__(self):
        self.service = self.reviews = None
        self.told = {}
        self._keys = count()

    async def start(self, project, subject="pull", *, trusted=True, **request):
        found = await self.service.execute(CompareLocally(str(project.folder)))
        checkout = replace(found.checkout, trusted=trusted)
        key = f"key-{next(self._keys)}"
        return await self.reviews.start(ReviewRequest(key, subject, checkout, "Title", **request))

    async def end_of(self, review):
        return await eventually(lambda: self.told.get(review.id), timeout=60)

    async def review(self, project, subject="pull", **request):
        return await self.end_of(await self.start(project, subject, **request))

    async def lead_of(self, review):
        return await self.service.execute(FindTask(f"review:{review.id}:lead"))


@asynccontextmanager
async def open_studio(crewline, monkeypatch, **config):
    studio, make = Studio(), plugin.Reviews

    async def finished(review):
        studio.told[review.id] = review

    def overheard(desk):
        studio.reviews = make(desk)
        studio.reviews.listen(progress=lambda _: asyncio.sleep(0), finished=finished)
        return studio.reviews

    monkeypatch.setattr(plugin, "Reviews", overheard)
    crewline.configure(**config)
    studio.service = service = Service(crewline.home.create(), load_config(crewline.home))
    running = asyncio.create_task(service.run())
    try:
        await asyncio.wait_for(service.ready.wait(), 30)
        await service.plugins.settled()
        yield studio
    finally:
        running.cancel()
        with suppress(asyncio.CancelledError):
            await running
