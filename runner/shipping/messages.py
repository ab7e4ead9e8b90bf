"""What a commit message may not say, because the host would act on it or show it to all."""

import re
from collections.abc import Collection

_CLOSING = re.compile(
    r"""
    (?<![a-z0-9])(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?)[\s:]*+
    (?P<issue>(?:[\w.-]{1,100}/[\w.-]{1,100})?\#\d+ | gh-\d+
        | https?://\S{1,300}?/(?:issues|pull)/\d+)
    """,
    re.VERBOSE | re.IGNORECASE,
)
_SKIPS_CI = re.compile(
    r"\[(?:skip ci|ci skip|no ci|skip actions|actions skip)\]|^skip-checks: ?true",
    re.IGNORECASE | re.MULTILINE,
)


def objection(message: str, closes: Collection[str], private: Collection[str]) -> str | None:
    """The end of a sentence that starts with "The message"."""
    allowed = {issue.casefold() for issue in closes}
    for found in _CLOSING.finditer(message):
        if (issue := found["issue"]).casefold() not in allowed:
            return f'would close `{issue}`, which is not the issue in hand (write "see" instead)'
    if skip := _SKIPS_CI.search(message):
        return f"holds `{skip[0]}`, which would keep CI from running"
    if any(f"{folder}/" in message for folder in private):
        return "names a path on this machine (write it relative to the repository)"
    return None
