"""Send a request to the API, git or a page, with the log and the injected faults around it."""

import time
from dataclasses import dataclass
from json import loads

from . import api, files, form_pages, git_http, graph, lfs, manifest, pages, pull_pages  # noqa: F401
from .access import Caller, identify
from .routing import rest, web
from .wire import ApiError, Request, not_found


@dataclass
class LoggedRequest:
    request: Request
    caller: str  # a login, "jwt", "anonymous", or "refused" for a bad credential
    by_app: bool
    at: float  # time.time() on arrival
    monotonic: float
    status: int | None = None  # None: not answered

    @property
    def method(self):
        return self.request.method

    @property
    def path(self):
        return self.request.path

    @property
    def query(self):
        return self.request.query

    @property
    def json(self):
        return loads(self.request.body)

    def __repr__(self):
        return f"<{self.caller} {self.method} {self.path}{self.request.query_string} {self.status}>"


def dispatch(hub, request):
    """The response, or None to close the connection without one."""
    enterprise = request.path.startswith("/api/")
    if enterprise:
        prefix = "/api" if request.path == "/api/graphql" else "/api/v3"
        request.base += prefix
        request.path = request.path.removeprefix(prefix)
    elif git_http.ROUTE.fullmatch(request.path):
        return _logged(hub, request, lambda caller: git_http.serve(hub, request, caller))
    elif lfs.ROUTE.fullmatch(request.path):
        return _logged(hub, request, lambda caller: lfs.serve(hub, request, caller))

    route, arguments = rest.match(request)
    if route:

        def serve(caller):
            with hub.lock:
                return api.answer(hub, request, caller, route, arguments)

        return _logged(hub, request, serve)

    route, arguments = web.match(request)
    if route and not enterprise:
        with hub.lock:
            return pages.answer(hub, request, route, arguments)
    hub.problems.append(f"unknown route: {request.method} {request.path}")
    return not_found().response()


def _logged(hub, request, serve):
    arrived = time.time(), time.monotonic()
    refusal = None
    with hub.lock:
        try:
            caller = identify(hub, request)
        except ApiError as error:
            caller, refusal = Caller(), error
        by_app = bool(refusal or caller.app or caller.token)
        entry = LoggedRequest(request, "refused" if refusal else caller.name, by_app, *arrived)
        hub.requests.append(entry)
        faulty = not refusal and (by_app or request.path.startswith("/app-manifests/"))
        fault = hub.faults.take(request) if faulty else None

    # Half on the way in and half on the way out, as on a network.
    delay = hub.faults.latency / 2 if by_app else 0
    if delay:
        time.sleep(delay)
    if refusal:
        response = git_http.refuse(refusal) if ".git/" in request.path else refusal.response()
    elif fault:
        response = _misbehave(fault, lambda: serve(caller))
    else:
        response = serve(caller)
    if delay:
        time.sleep(delay)
    entry.status = response and response.status
    return response


def _misbehave(fault, serve):
    if fault.stored:
        serve()
    if fault.error is None:
        fault.released.wait(fault.seconds)
        return None
    return graph.rate_limited(fault.error) if fault.error.status == 200 else fault.error.response()
