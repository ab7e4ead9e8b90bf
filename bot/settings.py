"""The `github:` part of `config.yaml`."""

from pathlib import Path
from typing import Annotated, Literal
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, HttpUrl, PositiveFloat, PositiveInt

from crewline.runner.settings import Section


def _base_url(text: str) -> str:
    try:
        url = HttpUrl(text)
    except ValueError:
        raise ValueError("must be a full address, such as https://github.example.com") from None
    if url.username or url.password or url.query or url.fragment:
        raise ValueError("must hold no credentials, query or fragment")
    return str(url).rstrip("/")


def _request(text: str) -> str:
    if not text.strip():
        raise ValueError("should say what to do")
    return text.strip()


BaseUrl = Annotated[str, AfterValidator(_base_url)]
Team = Annotated[str, Field(pattern=r"^[\w-]+/[\w-][\w.-]*$")]
RepositoryName = Annotated[str, Field(pattern=r"^[\w-]+/[\w.-]+$")]
Request = Annotated[str, Field(max_length=20_000), AfterValidator(_request)]
Permission = Literal["actions", "checks", "contents", "issues", "pull_requests", "statuses"]
Grant = Annotated[dict[Permission, Literal["read", "write"]], Field(min_length=1)]


class OperatorSettings(Section):
    users: list[PositiveInt] = Field(default_factory=list)
    """Numeric user ids. A login can pass to someone else; an id cannot."""
    teams: list[Team] = Field(default_factory=list)
    """Teams whose members are operators, as `organisation/team-slug`."""
    permission: Literal["write", "maintain", "admin"] | None = None
    """Anyone with at least this role in a repository is an operator there."""


class PollingSettings(Section):
    active_seconds: PositiveFloat = 1
    """Time between polls of a repository in use, unless its webhooks arrive."""
    quiet_seconds: PositiveFloat = 8
    """Time between polls of any other repository."""
    active_minutes: PositiveFloat = 15
    """How long a repository counts as in use after a person wrote there."""
    sweep_minutes: PositiveFloat = 5
    """Time between readings of every list of a repository."""
    discovery_seconds: PositiveFloat = 30
    """Time between looks for new repositories and for missed deliveries."""
    requests_per_minute: PositiveInt = 600
    """The most that polling sends for one installation. Past it, polls are spaced further."""
    reserve: float = Field(default=0.2, ge=0, le=0.45)
    """The share of an installation's hourly quota that polling leaves for replies."""


class WriteSettings(Section):
    per_minute: PositiveInt = 80
    """The most comments, edits and reactions in a minute. GitHub allows 80."""
    per_hour: PositiveInt = 500
    """The most in an hour. GitHub allows 500."""
    burst: PositiveInt = 20
    """How many writes may go out with no pause between them."""


class CoordinatorSettings(Section):
    tasks_per_request: PositiveInt = 8
    """The most that it hands out for one request of an operator's, follow-ups included."""
    tasks_per_hour: PositiveInt = 20
    """The most that it hands out in an hour."""
    mentions: bool = False
    """Tell it when someone mentions one of `operators.users` in any installed repository."""


class LabelTrigger(Section):
    request: Request
    """What to ask for when an operator adds the label. It may hold commands as a comment does."""
    repositories: list[RepositoryName] = Field(default_factory=list)
    """Where the label counts, as `owner/name`. By default, everywhere."""


class GitHubServer(Section):
    """Where GitHub is, which is all that is known before the App exists."""

    url: BaseUrl = "https://github.com"
    """Where GitHub is. Change it for GitHub Enterprise."""
    api_url: BaseUrl | None = None
    """The REST API, if it is not where `url` implies."""

    @property
    def is_enterprise_server(self) -> bool:
        host = urlsplit(self.url).hostname or ""
        return host not in ("github.com", "www.github.com") and not host.endswith(".ghe.com")

    @property
    def rest_url(self) -> str:
        if self.api_url:
            return self.api_url
        if self.is_enterprise_server:
            return f"{self.url}/api/v3"
        return f"https://api.{urlsplit(self.url).netloc.removeprefix('www.')}"

    @property
    def graphql_url(self) -> str:
        return f"{self.rest_url.removesuffix('/v3')}/graphql"


class GitHubSettings(GitHubServer):
    app_id: PositiveInt
    """The App ID on the App's settings page."""
    private_key: Path = Path("app.pem")
    """The App's key. A relative path is under `state/keys/`."""
    webhook_secret_file: Path = Path("webhook-secret")
    """Without this file every webhook is refused. A relative path is under `state/keys/`."""
    control_repository: RepositoryName | None = None
    """A private repository, as `owner/name`, for what must not appear in a public thread."""
    overview: bool = True
    """Whether to keep a pinned overview issue in the control repository."""
    operators: OperatorSettings = OperatorSettings()
    """Who may command the bot."""
    labels: dict[str, LabelTrigger] = {}
    """Labels that start work, by name."""
    role_tokens: dict[str, Grant] = {}
    """By role, the permissions of a token for `gh`, such as `{issues: read}`. Others get none."""
    coordinator: CoordinatorSettings = CoordinatorSettings()
    """The agent behind the overview issue."""
    polling: PollingSettings = PollingSettings()
    """How often to ask GitHub for news."""
    writes: WriteSettings = WriteSettings()
    """How fast to write to GitHub."""
    tasks_per_thread_hour: PositiveInt = 30
    """A backstop against loops."""

    def private_key_path(self, keys: Path) -> Path:
        return keys / self.private_key.expanduser()

    def webhook_secret_path(self, keys: Path) -> Path:
        return keys / self.webhook_secret_file.expanduser()
