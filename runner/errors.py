"""Failures that are meant for a person to read."""


class UserError(Exception):
    """A mistake in input or set-up. The message names the cause and is shown as it is."""


class NotFound(UserError):
    """The thing that was named does not exist."""


class TooLarge(UserError):
    """Input past a stated limit."""


class SetUpFailed(UserError):
    """A repository's set-up command did not succeed."""


class Unreachable(UserError):
    """Another machine is away. If it left during a command, that may or may not have run."""

    runner: str | None = None
    """Which, where the hub knows."""
