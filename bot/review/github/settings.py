"""The part of `plugins.review` that is about pull requests."""

from typing import Annotated, Literal

from pydantic import Field

from crewline.runner.settings import Section

Trigger = Literal["opened", "ready", "push", "label", "reply"]

_FullName = Annotated[str, Field(pattern=r"^[\w.-]+/[\w.-]+$")]


class Policy(Section):
    triggers: list[Trigger] = ["label", "reply"]
    """What the reviewer acts on, besides `/crew review`. The first three need no request."""
    label: str = Field(default="crew-review", min_length=1)
    """An operator who adds it to a pull request asks for a review."""
    bases: list[str] = []
    """Patterns such as `release/*`. If there are any, other base branches wait for a request."""
    drafts: bool = False
    """Whether drafts are reviewed without a request."""
    authors: list[str] = []
    """Logins whose pull requests need no request, besides operators and the App. `*` is anyone."""
    ignored_authors: list[str] = []
    """Logins whose pull requests always wait for a request."""
    paths: list[str] = []
    """As in `.gitignore`. If there are any, a change that matches none waits for a request."""
    settle_seconds: float = Field(default=3, ge=0, le=3600)
    """Pushes that are closer together than this get one review."""
    approve: bool = False
    """Whether a complete review that leaves nothing to mend approves."""
    block: Literal["critical", "major", "minor"] | None = None
    """An open finding that is this bad fails the check run, and with `approve` requests changes."""
    mend_rounds: int = Field(default=0, ge=0, le=20)
    """How often findings in the crew's own pull request go to its author before you are called."""


class PullReviewSettings(Policy):
    repositories: dict[_FullName, Policy] = {}
    """By `owner/name`, the settings of pull request reviews that differ there."""

    def policy(self, repository: str) -> Policy:
        named = (p for name, p in self.repositories.items() if name.lower() == repository.lower())
        own = next(named, None)
        return self.model_copy(update=own.model_dump(exclude_unset=True)) if own else self
