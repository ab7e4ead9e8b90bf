"""Who is calling, and what they may do."""

import base64
from dataclasses import dataclass

import jwt

from .model import App, Token, User
from .wire import ApiError

LEVELS = [None, "read", "write", "admin"]
JWT_LIFE = 600


@dataclass(frozen=True)
class Caller:
    """A person, an installation (its bot and `token`), an App by its JWT, or nobody."""

    user: User | None = None
    token: Token | None = None
    app: App | None = None

    @property
    def name(self):
        return "jwt" if self.app else self.user.login if self.user else "anonymous"

    def sees(self, repo):
        if self.token:
            return not repo.private or self.token.covers(repo)
        return repo.allows(self.user, "read")

    def require_permission(self, repo, level, *names):
        """An installation needs one of the named permissions."""
        if not self.token or (level == "read" and not repo.private):
            return
        held = self.token.permissions if self.token.covers(repo) else {}
        if not any(at_least(held.get(name), level) for name in names):
            raise inaccessible("; ".join(f"{name}={level}" for name in names))

    def require_thread(self, issue, level):
        self.require_permission(issue.repo, level, "pull_requests" if issue.pull else "issues")

    def has_role(self, repo, role):
        if self.token:
            return role != "admin"
        return repo.allows(self.user, role)

    def require_role(self, repo, role, *, unless_author_of=None):
        is_author = unless_author_of is not None and unless_author_of.author is self.user
        if not is_author and not self.has_role(repo, role):
            if self.token:
                raise inaccessible("administration=write")
            raise ApiError(403, f"Must have {role} rights to Repository.")


def at_least(held, wanted):
    return LEVELS.index(held) >= LEVELS.index(wanted)


def inaccessible(accepted=None):
    headers = {"X-Accepted-GitHub-Permissions": accepted} if accepted else None
    return ApiError(403, "Resource not accessible by integration", headers=headers)


def credential(request):
    scheme, _, secret = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() == "basic":
        secret = base64.b64decode(secret).decode().partition(":")[2]
    return scheme.lower(), secret


def identify(hub, request):
    scheme, secret = credential(request)
    if not scheme:
        return Caller()
    if user := hub.user_tokens.get(secret):
        return Caller(user)
    if (token := hub.tokens.get(secret)) and token.expires_at > hub.clock.now():
        if token.installation.suspended_at:
            raise ApiError(403, "This installation has been suspended")
        return Caller(token.installation.app.bot, token)
    if scheme == "bearer" and secret.startswith("eyJ"):
        return Caller(app=verify_jwt(hub, secret))
    raise ApiError(401, "Bad credentials")


def verify_jwt(hub, text):
    try:
        issuer = str(jwt.decode(text, options={"verify_signature": False}).get("iss"))
        app = next((app for app in hub.apps if issuer in (str(app.id), app.client_id)), None)
        if app is None:
            raise ApiError(404, "Integration not found")
        # The times are checked below, by GitHub's clock rather than this machine's.
        unchecked = {"verify_exp": False, "verify_iat": False, "verify_iss": False}
        claims = jwt.decode(text, app.key.public_key(), ["RS256"], options=unchecked)
    except jwt.InvalidTokenError:
        raise ApiError(401, "A JSON web token could not be decoded") from None
    now, issued, expires = hub.clock.now(), claims.get("iat"), claims.get("exp")
    if not isinstance(issued, int) or issued > now:
        raise ApiError(
            401,
            "'Issued at' claim ('iat') must be an Integer representing the time that the "
            "assertion was issued",
        )
    if not isinstance(expires, int) or expires <= now:
        raise ApiError(
            401,
            "'Expiration time' claim ('exp') must be a numeric value representing the future "
            "time at which the assertion expires",
        )
    if expires > now + JWT_LIFE:
        raise ApiError(401, "'Expiration time' claim ('exp') is too far in the future")
    return app
