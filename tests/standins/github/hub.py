"""The stand-in as a whole: its state, and how a test sets the scene."""

import asyncio
import itertools
import json
import re
import secrets
import threading
import time
from functools import cache
from pathlib import Path

import jwt
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from . import api, shapes
from .access import Caller
from .clock import Clock
from .conversation import PATIENCE
from .faults import Faults
from .git import Git
from .limits import HOUR, Limits
from .model import App, Installation, Repository, Team, Token, User
from .rest.pulls import after_push
from .routing import rest
from .server import Server
from .webhooks import Webhooks
from .wire import Request

PERMISSIONS = {
    "metadata": "read",
    "contents": "write",
    "issues": "write",
    "pull_requests": "write",
    "members": "read",
}
EVENTS = [
    "issues",
    "issue_comment",
    "pull_request",
    "pull_request_review",
    "pull_request_review_comment",
    "repository",
]
FILES = {"README.md": "# Widgets\n\nA small tool.\n", "widgets.py": 'print("widgets")\n'}


@cache
def _key(index):
    """Keys are slow to make, so the nth App of every stand-in in a process has the same one."""
    key = rsa.generate_private_key(65537, 2048)
    pem = key.private_bytes(
        serialization.Encoding.PEM,
        serialization.PrivateFormat.TraditionalOpenSSL,
        serialization.NoEncryption(),
    )
    return key, pem.decode()


class GitHubStandIn:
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
        self.problems = []  # what a client asked for that the stand-in does not know
        self._small_ids = itertools.count(1001)
        self._large_ids = itertools.count(3_000_000_001)  # as on GitHub, past 32 bits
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

    @property
    def app(self):
        """The newest App."""
        return self.apps[-1]

    @property
    def bot(self):
        return self.app.bot

    @property
    def installation(self):
        return self.installations_of(self.app)[0]

    def installations_of(self, app):
        return [each for each in self.installations.values() if each.app is app]

    def covered_by(self, installation_or_token):
        return [repo for repo in self.repositories.values() if installation_or_token.covers(repo)]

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

    def add_app(self, name, owner, *, permissions=PERMISSIONS, events=EVENTS, **settings):
        slug = shapes.slug(name)
        with self.lock:
            bot = self.add_user(f"{slug}[bot]", type="Bot")
            key, pem = _key(len(self.apps))
            granted, now = {"metadata": "read", **permissions}, self.clock.now()
            id = next(self._small_ids)
            self.apps.append(
                App(id, name, slug, owner, bot, key, pem, granted, list(events), now, **settings)
            )
            return self.app

    def write_keys(self, folder):
        folder.mkdir(parents=True, exist_ok=True, mode=0o700)
        for name, secret in (
            ("app.pem", self.app.pem),
            ("webhook-secret", self.app.webhook_secret),
        ):
            (folder / name).touch(0o600)
            (folder / name).write_text(secret or "")

    def install(self, account, repositories=None, *, app=None):
        """Install the App on some of an account's repositories, or on all."""
        app = app or self.app
        selected = None if repositories is None else list(repositories)
        with self.lock:
            id, now = next(self._small_ids), self.clock.now()
            installation = Installation(id, app, account, selected, dict(app.permissions), now)
            self.installations[id] = installation
            self._announce_installation(installation, "created")
            return installation

    def uninstall(self, installation):
        with self.lock:
            del self.installations[installation.id]
            self.tokens = {k: t for k, t in self.tokens.items() if t.installation != installation}
            self._announce_installation(installation, "deleted")

    def suspend(self, installation):
        with self.lock:
            installation.suspended_at = self.clock.now()
            self._announce_installation(installation, "suspend")

    def unsuspend(self, installation):
        with self.lock:
            installation.suspended_at = None
            self._announce_installation(installation, "unsuspend")

    def select(self, installation, repo):
        with self.lock:
            installation.selected = list(dict.fromkeys([*self.covered_by(installation), repo]))
            self._announce_selection(installation, "added", repo)

    def deselect(self, installation, repo):
        with self.lock:
            installation.selected = [r for r in self.covered_by(installation) if r is not repo]
            self._announce_selection(installation, "removed", repo)

    def _announce_installation(self, installation, action):
        self.webhooks.emit(
            installation.app,
            "installation",
            action,
            self.operator,
            installation=shapes.installation(self, installation),
            repositories=[shapes.repository_name(r) for r in self.covered_by(installation)],
        )

    def _announce_selection(self, installation, action, repo):
        shown = shapes.installation(self, installation)
        changes = {"repositories_added": [], "repositories_removed": []}
        changes[f"repositories_{action}"] = [shapes.repository_name(repo)]
        self.webhooks.emit(
            installation.app,
            "installation_repositories",
            action,
            self.operator,
            installation=shown,
            repository_selection=shown["repository_selection"],
            requester=None,
            **changes,
        )

    def app_jwt(self, **claims):
        now = self.clock.now()
        usual = {"iss": str(self.app.id), "iat": now - 60, "exp": now + 540}
        return jwt.encode(usual | claims, self.app.key, "RS256")

    def installation_token(self, installation=None, *, permissions=None, repositories=None):
        installation = installation or self.installation
        parts = (secrets.token_urlsafe(size) for size in (27, 150, 64))
        secret = f"ghs_{installation.app.id}_eyJ{'.'.join(parts)}"
        granted = dict(permissions or installation.permissions)
        self.tokens[secret] = Token(installation, granted, repositories, self.clock.now() + HOUR)
        return secret

    def expire_tokens(self):
        """End every installation token now, without moving the clock that JWTs depend on."""
        with self.lock:
            for token in self.tokens.values():
                token.expires_at = 0

    def commit(self, repo, files, branch, message, by):
        by = by or self.operator
        with self.lock:
            sha = repo.git.commit(files, branch, message, by.login, self.clock.now())
            after_push(repo, by)
            return sha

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
        deadline = time.monotonic() + timeout
        while True:
            with self.lock:
                if result := condition():
                    return result
            assert not self.problems, "\n".join(self.problems)
            assert time.monotonic() < deadline, (
                f"Waited {timeout} s for {what}. The last requests: {self.requests[-8:]}"
            )
            await asyncio.sleep(0.003)
