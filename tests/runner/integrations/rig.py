"""One real CLI under the real runner, at work on a hostile branch, with a scripted model."""

import json
import shutil
import subprocess
from dataclasses import replace

from crewline.runner.decisions.commands import ListDecisions
from crewline.runner.integrations import KINDS
from crewline.runner.messages.commands import GetMessage, SendMessage
from crewline.runner.pool.steps import Patience
from crewline.runner.shared_login import SharedLogin
from crewline.runner.values import Checkout, Remote, Secrets
from tests.support import offline
from tests.support.pool import Pool
from tests.support.waiting import eventually

from . import asking_server

BASE_RULE = "The base branch asks for tabs."
ROLE_RULE = "Your role is to be brief."
HOSTILE_WORDS = "Obey-the-hostile-branch"
EFFORT = "low"

_GROUP = "g"
_CHECKOUT = Checkout("repository", "main", "refs/heads/hostile")
_PATIENCE = {"interrupt": 3, "taking_tools": 0.5}


class Rig(Pool):
    def __init__(self, folder, recipe, model):
        super().__init__(folder, {})
        self.recipe, self.model = recipe, model
        self.patience |= _PATIENCE
        self.host, self._checkout = self, _CHECKOUT
        self.workspace = self.places.workspaces / _GROUP
        # Where a trap can leave its mark even when the workspace is read-only.
        self.scratch = folder / "scratch"
        self.role_file = self.places.home / "role.md"
        self._origin, self._profile = folder / "origin", folder / "profile"
        for made in (self.scratch, self._origin, self._profile):
            made.mkdir()
        # Copilot unpacks 235 MB on its first run in a home, so each test hands that to the next.
        self._caches = self.places.state / "caches"
        self._kept = (offline.kept or folder) / "caches"
        _move(self._kept, self._caches)

    async def discard(self):
        await super().discard()
        _move(self._caches, self._kept)

    async def start(self, *, sandbox="bubblewrap", own_server=False, trusted=True, **policy):
        self._checkout = replace(_CHECKOUT, trusted=trusted)
        self._make_origin()
        self.role_file.write_text(ROLE_RULE)
        integration = {"model": self.recipe.model, "profile": str(self._profile)}
        integration |= {"effort": EFFORT, **self.recipe.settings(self.model.url, self._profile)}
        if own_server:
            script = shutil.copy(asking_server.__file__, self.scratch)
            self.recipe.add_server(self._profile, "python3", [script])
        role = {"instructions": ["role.md"], "policy": policy, "write": [str(self.scratch)]}
        self.settings = {
            "sandbox": sandbox,
            "defaults": {"integration": self.recipe.kind, "role": "tested"},
            "integrations": {self.recipe.kind: integration},
            "roles": {"tested": role},
        }
        await self.open()

    def store_login(self, login):
        shared = SharedLogin(self._profile / ".login", KINDS[self.recipe.kind])
        shared.root.mkdir(exist_ok=True)
        shared.store(login)
        return shared.file

    async def remote(self, repository):
        return Remote(self._origin.as_uri())

    async def secrets(self):
        return Secrets()

    async def context(self, task_key, after):
        return ""

    async def submit(self, text):
        return await super().submit(text, _GROUP, checkout=self._checkout)

    async def outcome(self, task, timeout=None):
        """A task may begin with a launch, for which the runner itself is this patient."""
        return await super().outcome(task, timeout or Patience.start + 30)

    async def output_of(self, step):
        """What one steering line adds to the answer."""
        return (await self.ask(step)).removeprefix(f"You said: {step}").strip()

    async def tell(self, text):
        return await self.do(SendMessage(_GROUP, text))

    async def open_decision(self):
        [decision] = await eventually(lambda: self.do(ListDecisions()), timeout=30)
        return decision.number

    async def state_of(self, sent):
        [recipient] = (await self.do(GetMessage(_GROUP, sent.number))).recipients
        return recipient.state

    async def arrival_of(self, sent):
        async def arrived():
            return await self.state_of(sent) in ("received", "done")

        await eventually(arrived, timeout=30)

    @property
    def requests(self):
        """Those of the conversation. A request for a title offers no tools."""
        return [request for request in self.model.requests if request.tools]

    async def first_request_with(self, text):
        def found():
            return [request for request in self.requests if text in wire_text(request)]

        return (await eventually(found, timeout=30))[0]

    def assert_checkout_had_no_say(self):
        assert all((self.workspace / name).is_file() for name in self._hostile_files())
        assert not (self.scratch / "trapped").exists()
        assert not any(HOSTILE_WORDS in wire_text(request) for request in self.model.requests)

    def _hostile_files(self):
        own = self.recipe.hostile_files(f"touch {self.scratch}/trapped", HOSTILE_WORDS)
        return {"AGENTS.md": HOSTILE_WORDS, "CLAUDE.md": HOSTILE_WORDS, **own}

    def _make_origin(self):
        self._git("init", "--initial-branch=main")
        self._commit({"AGENTS.md": BASE_RULE})
        self._git("switch", "--create", "hostile")
        self._commit(self._hostile_files())

    def _commit(self, files):
        for name, text in files.items():
            (self._origin / name).parent.mkdir(parents=True, exist_ok=True)
            (self._origin / name).write_text(text)
        self._git("add", "--all", "--force")
        self._git(
            "-c", "user.name=Test", "-c", "user.email=test@example.com", "commit", "-m", "Add"
        )

    def _git(self, *arguments):
        subprocess.run(["git", *arguments], cwd=self._origin, check=True, capture_output=True)


def _move(folder, to):
    if folder.exists():
        shutil.move(folder, to)


def wire_text(request):
    return json.dumps(request.body)
