"""What the GitHub App asks for, in the two forms that GitHub accepts."""

from dataclasses import dataclass
from typing import Any
from urllib.parse import urlencode

# Not `workflows`: whoever may change a workflow can read the repository's secrets.
PERMISSIONS = {
    "metadata": "read",
    "contents": "write",
    "issues": "write",
    "pull_requests": "write",
    "checks": "write",
    "actions": "read",
    "statuses": "read",
}

PURPOSES = {
    "metadata": "see which repositories it is installed on",
    "contents": "clone the code, push branches, and keep reports in the control repository",
    "issues": "read commands, react and reply",
    "pull_requests": "do the same on pull requests, and open and review them",
    "checks": "see whether CI passed, and show a review as a check",
    "actions": "read the log of a job that failed",
    "statuses": "see the results of CI other than Actions",
}

# `installation` and `installation_repositories` are always sent, and listing them is refused.
EVENTS = (
    "check_run",
    "issue_comment",
    "issues",
    "pull_request",
    "pull_request_review",
    "pull_request_review_comment",
    "repository",
    "status",
)

DESCRIPTION = "Runs coding agents on its operator's own machine. Comment `/crew help` to begin."


@dataclass(frozen=True)
class Plan:
    """The App that a person asked for."""

    name: str
    github_url: str
    organisation: str | None = None
    public_url: str | None = None

    @property
    def form_url(self) -> str:
        owner = f"/organizations/{self.organisation}" if self.organisation else ""
        return f"{self.github_url}{owner}/settings/apps/new"

    @property
    def homepage(self) -> str:
        return f"{self.github_url}/{self.organisation or ''}"

    @property
    def webhook_url(self) -> str | None:
        return f"{self.public_url}/webhook" if self.public_url else None


def manifest(plan: Plan, *, redirect_url: str, setup_url: str) -> dict[str, Any]:
    """For a browser to post to `plan.form_url`."""
    fields = {
        "name": plan.name,
        "url": plan.homepage,
        "description": DESCRIPTION,
        "public": False,
        "redirect_url": redirect_url,
        "setup_url": setup_url,
        "default_permissions": PERMISSIONS,
    }
    if plan.webhook_url is None:
        # GitHub refuses a hook without a URL, even an inactive one, and events without a hook.
        return fields
    hook = {"url": plan.webhook_url, "active": True}
    return fields | {"hook_attributes": hook, "default_events": list(EVENTS)}


def prefilled_url(plan: Plan) -> str:
    """GitHub's own form, filled in. Unlike a manifest, it needs no way back to this machine."""
    fields: dict[str, str | tuple[str, ...]] = {
        "name": plan.name,
        "url": plan.homepage,
        "public": "false",
        "webhook_active": "false",
        **PERMISSIONS,
    }
    if plan.webhook_url:
        fields |= {"webhook_active": "true", "webhook_url": plan.webhook_url, "events[]": EVENTS}
    return f"{plan.form_url}?{urlencode(fields, doseq=True)}"
