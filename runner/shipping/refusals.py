"""Tells from git's output why a remote turned a push down."""

import re

from crewline.runner.errors import UserError
from crewline.runner.shipping.values import PushRefused, Refusal

_REASONS = (
    (
        r"refusing to allow .{0,80} workflow",
        Refusal.WORKFLOWS,
        "The commits change a workflow file, which needs the permission `workflows: write`."
        " Grant it to Crewline and ask again. The commits are kept.",
    ),
    (
        r"GH009:|push protection|push cannot contain secrets",
        Refusal.SECRET,
        "The host found a secret in the commits. Rewrite them so that none has it.",
    ),
    (
        r"error: GH00[18]:|file size limit|maximum allowed size|fsck error",
        Refusal.CONTENT,
        "The host does not take a file in the commits. Rewrite them so that none has it.",
    ),
    (
        r"GH006:|GH013:|protected branch|rule violations",
        Refusal.PROTECTED,
        "The repository's rules do not allow this push to {branch}. The commits are kept.",
    ),
    (
        r"exists; cannot create|directory file conflict|refname conflict",
        Refusal.DENIED,
        "{branch} cannot be made, as another branch's name stands in its way. Rename that one.",
    ),
    (
        r"\(stale info\)|cannot lock ref|failed to update ref",
        Refusal.MOVED,
        "Somebody changed {branch} just now, so nothing was pushed.",
    ),
    (
        r"repository (?:'[^']*' )?not found|does not appear to be a git repository",
        Refusal.GONE,
        "The repository is gone, or Crewline can no longer see it.",
    ),
    (
        # A 401 is none: the token has lapsed, and a later try gets another.
        r"returned error: 403|permission denied|authorization error|hook declined|GH007:",
        Refusal.DENIED,
        "Crewline may not push to {branch}. The commits are kept.",
    ),
)


def refusal(complaint: str, branch: str) -> UserError:
    for pattern, reason, sentence in _REASONS:
        if re.search(pattern, complaint, re.IGNORECASE):
            said = f"{sentence.format(branch=branch)} (git: {_shortened(complaint)})"
            return PushRefused(reason, said)
    return UserError(f"The push to {branch} failed: {_shortened(complaint)}")


def _shortened(complaint: str) -> str:
    noise = r"^(?:remote:|To .*|Done|hint:.*|error: failed to push some refs.*)"
    return " ".join(re.sub(noise, "", complaint, flags=re.MULTILINE).split())[:800]
