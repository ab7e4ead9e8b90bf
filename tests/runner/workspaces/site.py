import os
import subprocess
from dataclasses import replace

from crewline.runner.checks.commands import RunCheck
from crewline.runner.checks.handlers import CheckCommands
from crewline.runner.pausing.switch import Switch
from crewline.runner.places import Places
from crewline.runner.sandbox import Confinement, Sandbox
from crewline.runner.settings import RunnerSettings
from crewline.runner.values import Checkout, Remote
from crewline.runner.workspaces import Workspaces
from crewline.runner.workspaces.unpushed import shed_ignored

MAIN = Checkout("repo", "main", name="acme/widgets")
OUTSIDE = replace(MAIN, trusted=False)


class Site:
    """An upstream repository, and workspaces that are made from it."""

    def __init__(self, root, sandboxed=True):
        self.upstream = root / "upstream"
        self.upstream.mkdir(parents=True)
        self.git("init", "-b", "main")
        self.remote = Remote(self.upstream.as_uri())
        self.places = Places(root, root / "state", root / "run")
        self.sandbox = Sandbox(sandboxed, [self.places.state])
        self.settings = {}
        self.workspaces = Workspaces(self.places, self.sandbox, self._remote, self._settings)
        self.checks = CheckCommands(
            self.places, self.sandbox, self.workspaces.repositories, Switch()
        )
        self.path = self.workspaces.path("g")
        [self.mirror] = self.workspaces.borrowed(MAIN)

    async def _remote(self, repository):
        return self.remote

    def _settings(self):
        return RunnerSettings(repositories={"Acme/Widgets": self.settings})

    async def check(self, command=None, checkout=MAIN, **options):
        return await self.checks.run_check(RunCheck(checkout, command, **options))

    async def holds_work(self):
        return await shed_ignored(self.path, (self.mirror,), self.sandbox)

    def git(self, *arguments):
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
        argv = ["git", "-C", self.upstream, *identity, *arguments]
        return subprocess.check_output(argv, env={"PATH": os.environ["PATH"]}, text=True).strip()

    def commit(self, name="file", text="one", *options):
        (self.upstream / name).write_text(text)
        self.git("add", "--all")
        self.git("commit", "-m", name, *options)
        return self.git("rev-parse", "HEAD")

    async def prepare(self, checkout=MAIN):
        return await self.workspaces.prepare("g", checkout)

    async def agent(self, script):
        confinement = Confinement(self.path, read=(self.mirror,))
        result = await self.sandbox.run(["sh", "-ec", script], confinement)
        assert result.returncode == 0, result.stderr
        return result.stdout.decode().strip()
