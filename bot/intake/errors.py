"""Why a webhook is turned away."""

from crewline.runner.errors import UserError

MAX_WEBHOOK_BYTES = 25 * 1024 * 1024
"""GitHub sends nothing larger."""


class BadSignature(UserError):
    """The request cannot be shown to come from GitHub."""


class BadPayload(UserError):
    """The request is signed, but is not what GitHub sends."""
