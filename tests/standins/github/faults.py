"""Things going wrong on GitHub's side, on a test's order."""

import math
import re
import threading
from dataclasses import dataclass, field
from http import HTTPStatus

from .limits import SECONDARY_LIMIT
from .wire import ApiError

ALWAYS = math.inf


@dataclass
class Fault:
    method: str
    path: str
    times: float
    stored: bool
    error: ApiError | None = None  # None: no answer at all
    seconds: float | None = None
    hits: int = 0
    released: threading.Event = field(default_factory=threading.Event)


class Faults:
    def __init__(self):
        self.latency = 0.0
        self._faults = []

    def fail(
        self,
        method="*",
        path="",
        *,
        status=502,
        retry_after=None,
        message=None,
        stored=False,
        times=1,
    ):
        """Answer with an error; with `stored`, after the request has had its effect.

        A 403 or 429 is worded as a rate limit unless `message` says otherwise. Status 200 is how
        GraphQL reports one.
        """
        headers = {} if retry_after is None else {"Retry-After": str(retry_after)}
        wording = SECONDARY_LIMIT if status in (200, 403, 429) else HTTPStatus(status).phrase
        error = ApiError(status, message or wording, headers=headers)
        return self._add(Fault(method, path, times, stored, error))

    def hang(self, method="*", path="", *, stored=True, seconds=None, times=1):
        """Say nothing for `seconds`, or until `clear`, then close the connection."""
        return self._add(Fault(method, path, times, stored, seconds=seconds))

    def clear(self):
        faults, self._faults = self._faults, []
        for fault in faults:
            fault.released.set()

    def take(self, request):
        for fault in self._faults:
            matches = fault.method in ("*", request.method) and re.search(fault.path, request.path)
            if matches and fault.hits < fault.times:
                fault.hits += 1
                return fault
        return None

    def _add(self, fault):
        self._faults.append(fault)
        return fault
