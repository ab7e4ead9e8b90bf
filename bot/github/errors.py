"""The three ways in which a call fails. Each asks for a different next step."""

import math


class GitHubError(Exception):
    """The message names the cause and holds no credential."""


class Unavailable(GitHubError):
    """A 5xx, a time-out or a network fault. A write may have landed all the same."""


class Unanswered(Unavailable):
    """The request left and the connection ended, so GitHub may still be at work on it."""


class RateLimited(GitHubError):
    """Nothing was done. Try again after `retry_after` seconds."""

    def __init__(self, retry_after: float) -> None:
        super().__init__(f"GitHub's rate limit holds for another {math.ceil(retry_after)} s")
        self.retry_after = retry_after


class Refused(GitHubError):
    """Nothing was done, and asking again will not help until something changes."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(f"GitHub answered {status}: {message}")
        self.status = status
        self.message = message
