"""Apps, where they are installed, and their credentials."""

import secrets
from functools import cache

import jwt
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from . import shapes
from .limits import HOUR
from .model import App, Installation, Token

PERMISSIONS = {
    "metadata": "read",
    "contents": "write",
    "issues": "write",
    "pull_requests": "write",
    "checks": "write",
    "actions": "read",
    "statuses": "read",
    "members": "read",
}
EVENTS = [
    "check_run",
    "status",
    "issues",
    "issue_comment",
    "pull_request",
    "pull_request_review",
    "pull_request_review_comment",
    "repository",
]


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


class AppRegistry:
    """The part of `GitHubStandIn` that keeps Apps."""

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
