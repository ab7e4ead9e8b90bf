"""The stand-in as a whole: its state, and how a test sets the scene."""

import itertools
import json
import re
import secrets
import threading
import time
from pathlib import Path

from tests.support.waiting import pause

from . import api
from .access import Caller
from .app_registry import AppRegistry
from .clock import Clock
from .conversation import PATIENCE
from .faults import Faults
from .git import Git
from .limits import Limits
from .model import App, Repository, Team, Token, User
from .pushes import pushing
from .rest import checks
from .routing import rest
from .server import Server
from .webhooks import Webhooks
from .wire import Request

FILES = {"README.md": "# Widgets\n\nA small tool.\n", "widgets.py": 'print("widgets")\n'}


class GitHubStandIn(AppRegistry):
    def __init__(self, folder, port=0):
        self.folder = Path(folder).absolute()
        self.lock = threading.RLock()
        self.clock = Clock()
        self.faults = Faults()
        self.limits = Limits(self.clock)
        self.webhooks = Webhooks(self)
        self.since_is_inclusive = True  # GitHub does not say; a client must work either way
        self.users, self.teams = {}, {}  # by name in lower case
        self.user_tokens, self.tokens, self.manifest_codes = {}, {}, {}
        self.repositories, self.installations, self.texts = {}, {}, {}  # by id
        self.apps, self.requests, self.notifications = [], [], []
        self.attachments, self.tickets = {}, {}
        self.problems = []  # what a client asked for that the stand-in does not know
        self._small_ids = itertools.count(1001)
        self._large_ids = itertools.count(3_000_000_001)  # as on GitHub, past 32 bits
        runner = User(41898282, "github-actions[bot]", "Bot")
        maker = User(9919, "github", "Organization")
        self.actions = App(
            15368, "GitHub Actions", "github-actions", maker, runner, None, "", {}, [], 0
        )
        self._server = Server(self, port)
        self.port = self._server.server_address[1]
        self.url = f"http://127.0.0.1:{self.port}"
        self.api = f"{self.url}/api/v3"
        self.graphql_url = f"{self.url}/api/graphql"

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.faults.clear()
        self.webhooks.stop()
        self._server.stop()

    @property
    def has_clients(self):
        """While it has, a request that its sender gave up on may still take effect."""
        return bool(self._server.connections)

    def populate(self, *, app=True):
        """The usual cast. Without `app`, one is yet to be made from a manifest."""
        self.operator = self.add_user("operator")
        self.writer = self.add_user("writer")
        self.stranger = self.add_user("stranger")
        self.organization = self.add_user("acme", type="Organization")
        self.repo = self.add_repository("acme/widgets")
        self.control = self.add_repository("acme/crew-control", files={"README.md": "# Crew\n"})
        if app:
            self.add_app("Crewline Test", self.organization, webhook_secret=secrets.token_hex(20))
            self.install(self.organization)
        return self

    def summary(self):
        """What an outside program needs in order to use the stand-in."""
        people = (self.operator, self.writer, self.stranger)
        return {
            "api": self.api,
            "repo": self.repo.full_name,
            "control": self.control.full_name,
            "git": self.repo.push_url(self.operator),
            "tokens": {user.login: user.token for user in people},
        }

    def next_id(self):
        return next(self._large_ids)

    def add_user(self, login, *, type="User"):
        with self.lock:
            user = self.users[login.lower()] = User(next(self._small_ids), login, type)
            if type == "User":
                user.token = f"ghp_{secrets.token_hex(18)}"
                self.user_tokens[user.token] = user
            return user

    def add_team(self, name, members=()):
        organization, slug = name.lower().split("/")
        team = Team(next(self._small_ids), self.users[organization], slug, list(members))
        self.teams[name.lower()] = team
        return team

    def add_repository(self, full_name, *, private=True, files=FILES, branch="main", parent=None):
        """In an organisation's, the operator is admin, the writer writes and the stranger reads."""
        login, name = full_name.split("/")
        with self.lock:
            owner = self.users.get(login.lower()) or self.add_user(login, type="Organization")
            id, now = next(self._small_ids), self.clock.now()
            git = Git(self.folder / f"{id}.git", branch, files, parent and parent.git)
            repo = Repository(self, id, owner, name, private, now, now, git, branch, parent=parent)
            if parent:
                repo.grants = dict(parent.grants) if private else {}
                repo.large_files = parent.large_files
            elif owner.type == "Organization":
                repo.grants = {self.operator: "admin", self.writer: "write", self.stranger: "read"}
            self.repositories[id] = repo
            for installation in self.installations.values():
                if installation.covers(repo):
                    self._announce_selection(installation, "added", repo)
            return repo

    def find_repository(self, full_name):
        """By its name, or else by one that it had before."""
        name, repos = full_name.lower(), self.repositories.values()
        current = next((repo for repo in repos if repo.full_name.lower() == name), None)
        return current or next((repo for repo in repos if name in repo.former_names), None)

    def commit(self, repo, files, branch, message, by, parent=None):
        by = by or self.operator
        with self.lock, pushing(repo, by):
            return repo.git.commit(files, branch, message, by.login, self.clock.now(), parent)

    def run_job(self, repo, commit, name, conclusion, log, **where):
        with self.lock:
            return checks.run_job(repo, commit, name, conclusion, log, **where)

    def press(self, run, by, button):
        with self.lock:
            checks.press(run, by or self.operator, button)

    def call(self, by, method, path, data=None):
        """A REST call with no socket, log, limit or fault. Raises `ApiError` on a refusal."""
        request = Request(method, path, body=json.dumps(data).encode(), base=self.api)
        route, arguments = rest.match(request)
        assert route, f"unknown route: {method} {path}"
        with self.lock:
            caller = self._caller(by or self.operator, arguments.get("full_name"))
            response = api.handle(self, request, caller, route, arguments)
        return json.loads(response.body) if response.body else None

    def _caller(self, user, repository_name):
        app = next((app for app in self.apps if app.bot is user), None)
        if app is None:
            return Caller(user)
        repo = repository_name and self.find_repository(repository_name)
        installation = next(i for i in self.installations_of(app) if not repo or i.covers(repo))
        return Caller(user, Token(installation, installation.permissions, None, 0))

    def app_requests(self, method="*", path=""):
        """What the App has asked for. `path` is a regular expression."""
        return [
            entry
            for entry in list(self.requests)
            if entry.by_app and method in ("*", entry.method) and re.search(path, entry.path)
        ]

    def notified(self, user, reason="mention"):
        """The texts that notified a user: for a "mention", or as "subscribed"."""
        return [each.text for each in self.notifications if each[:2] == (user, reason)]

    async def until(self, condition, *, timeout=PATIENCE, what="the condition"):
        began = time.monotonic()
        while True:
            with self.lock:
                if result := condition():
                    return result
            assert not self.problems, "\n".join(self.problems)
            waited = time.monotonic() - began
            assert waited < timeout, (
                f"Waited {timeout} s for {what}. The last requests: {self.requests[-8:]}"
            )
            await pause(waited, 0.003)
