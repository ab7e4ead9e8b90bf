import os
import subprocess

import pytest

from crewline.runner.sandbox import Confinement
from crewline.runner.shipping.commands import CollectCommits, FetchCommits, PushCommit
from crewline.runner.shipping.values import PushRefused
from crewline.runner.values import Checkout, Remote, Secrets
from tests.support.pool import Pool

HOST_SECRET = "a-secret-of-the-host-0123456789"
BASE = "größe/#1-$(x)"
BRANCH = "crew/7-it's-größer;`x`"


class Yard:
    """A runner, a bare remote with a person's clone of it, and the workspace of the group `g`."""

    def __init__(self, folder):
        self.folder = folder
        self.pool = Pool(folder, {})
        self.pool.host = self
        self.checkout = Checkout("repo", BASE, name="acme/repo")
        self.person('git init -q --bare -b "$BASE" repo; git init -q -b "$BASE" clone', "")
        self.person("git remote add origin ../repo")

    async def remote(self, repository, *, push=False, fork=None):
        return Remote((self.folder / (fork or repository)).as_uri())

    async def secrets(self):
        return Secrets(frozenset({HOST_SECRET}), r"tok_\w{10}")

    @property
    def worksites(self):
        return self.pool.runner._parts.launcher.worksites

    @property
    def mirror(self):
        return self.worksites.workspaces.mirror("repo").path

    def person(self, script, folder="clone"):
        env = {"PATH": os.environ["PATH"], "BASE": BASE, "BRANCH": BRANCH, "HOME": self.folder}
        for who in ("AUTHOR", "COMMITTER"):
            env |= {f"GIT_{who}_NAME": "Test", f"GIT_{who}_EMAIL": "test@example.com"}
        done = subprocess.run(
            ["sh", "-ec", script], cwd=self.folder / folder, env=env, capture_output=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout.decode().strip()

    def publish(self, script):
        """Commit what the script changes, and push it to the branch that the clone is on."""
        commit = "git add -A; git commit -qm Change; git push -qf origin HEAD; git rev-parse HEAD"
        return self.person(f"{script}\n{commit}").split()[-1]

    def tip(self, repository="repo"):
        return self.person('git rev-parse -q --verify "refs/heads/$BRANCH" || :', repository)

    async def prepare(self):
        await self.worksites.workspaces.prepare("g", self.checkout)

    async def agent(self, script):
        workspaces, env = self.worksites.workspaces, {"BASE": BASE, "BRANCH": BRANCH}
        place = Confinement(workspaces.path("g"), read=workspaces.borrowed(self.checkout), env=env)
        done = await self.worksites.sandbox.run(["sh", "-ec", script], place)
        assert done.returncode == 0, done.stderr
        return done.stdout.decode().strip()

    async def collect(self, script=None):
        if script:
            await self.agent(script)
        return await self.pool.do(CollectCommits("g", self.checkout))

    async def fetch(self):
        return await self.pool.do(FetchCommits(self.checkout))

    async def push(self, commit, expected=None, branch=BRANCH, **options):
        return await self.pool.do(PushCommit("repo", commit, branch, expected, **options))


async def refused(attempt, reason, words=""):
    with pytest.raises(PushRefused) as caught:
        await attempt
    assert (caught.value.reason, words in str(caught.value)) == (reason, True), caught.value
    return caught.value


@pytest.fixture
async def yard(short_path):
    yard = Yard(short_path)
    await yard.pool.open()
    yield yard
    await yard.pool.discard()
