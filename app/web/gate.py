"""How much may come in over HTTP. A refusal is made from the head, before the body is awaited."""

import math
from collections.abc import Iterator
from contextlib import contextmanager

from quart.wrappers import BaseRequestWebsocket
from werkzeug.exceptions import HTTPException, RequestHeaderFieldsTooLarge, TooManyRequests

from crewline.runner.rates import Rate, RateLimit

MAX_HEAD_BYTES = 64 * 1024
MAX_FRAME_BYTES = 1024 * 1024
MAX_WEBHOOK_BYTES_AT_ONCE = 100 * 1024 * 1024
"""A signature cannot be checked before the whole body is held."""

# Behind a tunnel all come from one address. With a share each, strangers cannot lock you out.
SIGNED_IN = Rate(burst=10_000, per_second=1000)
STRANGERS = Rate(burst=500, per_second=50)
OPEN = Rate(burst=5000, per_second=500)
"""For each of the webhook, the health check, and plugins' public routes together."""
FRAMES = Rate(burst=5000, per_second=1000)


class DiskFull(HTTPException):
    code = 507
    description = "The disk is full, so nothing can be stored. Free some space, and try again."


def check_head(asked: BaseRequestWebsocket) -> None:
    """Hypercorn bounds only a head that arrives in pieces."""
    fields = sum(len(name) + len(value) for name, value in asked.scope["headers"])
    if len(asked.path) + len(asked.query_string) + fields > MAX_HEAD_BYTES:
        raise RequestHeaderFieldsTooLarge(
            f"The URL and headers are over {MAX_HEAD_BYTES >> 10} KiB."
        )


def take(limit: RateLimit, caller: str = "") -> None:
    if early := limit.take(caller):
        raise TooManyRequests("Too many requests. Wait a moment.", retry_after=math.ceil(early))


class Bodies:
    """The webhooks that are being received."""

    def __init__(self) -> None:
        self._held = 0

    @contextmanager
    def holding(self, size: int) -> Iterator[None]:
        if self._held + size > MAX_WEBHOOK_BYTES_AT_ONCE:
            raise TooManyRequests("Too many large webhooks are arriving at once.", retry_after=1)
        self._held += size
        try:
            yield
        finally:
            self._held -= size
