"""The way of an API request: who, which repository, limits, the handler, ETags."""

import hashlib

from . import graph, rest  # noqa: F401  (importing them registers their routes)
from .access import credential, inaccessible
from .routing import REPOSITORY, Call
from .wire import ApiError, Response, json_response, not_found

VERSIONS = ("2022-11-28", "2026-03-10")


def answer(hub, request, caller, route, arguments):
    installation = caller.token and caller.token.installation
    resource = "graphql" if request.path == "/graphql" else "core"
    try:
        _check_headers(request)
        if installation:
            hub.limits.admit(installation, resource)
            if route.pattern.pattern.startswith(REPOSITORY) and request.method != "GET":
                hub.limits.admit_write(installation)
        response = _conditional(request, handle(hub, request, caller, route, arguments))
    except ApiError as error:
        spent = resource == "graphql" and error.message.startswith("API rate limit")
        response = graph.rate_limited(error) if spent else error.response()
    if installation:
        response.headers |= hub.limits.charge(installation, resource, response.status)
    return response


def handle(hub, request, caller, route, arguments):
    """Run a handler, which returns a `Response`, data, data and a status, or nothing."""
    _check_credential(request, caller, route.options.get("auth", "token"))
    call = Call(hub, request, caller)
    if "full_name" in arguments or "repository_id" in arguments:
        call.repo = _repository(call, arguments)
        if needs := route.options.get("needs"):
            caller.require_permission(call.repo, call.level, *needs.split())
        if call.repo.archived and call.level == "write" and not route.options.get("archived"):
            raise ApiError(403, "Repository was archived so is read-only.")
    match route.handler(call, **arguments):
        case Response() as response:
            return response
        case None:
            return Response(204)
        case tuple((data, status)):
            return json_response(data, status)
        case data:
            return json_response(data)


def _check_headers(request):
    if not request.headers.get("user-agent"):
        raise ApiError(403, "Please make sure your request has a User-Agent header.")
    version = request.headers.get("x-github-api-version", VERSIONS[0])
    if version not in VERSIONS:
        raise ApiError(400, f"The API version {version} is not supported.")


def _check_credential(request, caller, wanted):
    if wanted == "jwt" and not caller.app:
        raise ApiError(401, "A JSON web token could not be decoded")
    if wanted in ("token", "user", "installation") and caller.app:
        raise ApiError(401, "Bad credentials")
    open_to_all = wanted in ("jwt", "none") or (wanted == "token" and request.method == "GET")
    if not caller.user and not open_to_all:
        raise ApiError(401, "Requires authentication")
    if wanted == "user" and caller.token:
        raise inaccessible()
    if wanted == "installation" and not caller.token:
        raise ApiError(403, "You must authenticate with an installation access token.")


def _repository(call, arguments):
    name = arguments.pop("full_name", None)
    if name:
        repo = call.hub.find_repository(name)
    else:
        repo = call.hub.repositories.get(int(arguments.pop("repository_id")))
    if repo is None or not (call.caller.app or call.caller.sees(repo)):
        raise not_found()
    if name and name.lower() != repo.full_name.lower():
        request = call.request
        below = request.path.removeprefix(f"/repos/{name}")
        url = f"{request.base}/repositories/{repo.id}{below}{request.query_string}"
        status = 301 if request.method == "GET" else 307
        raise ApiError(status, "Moved Permanently", url=url, headers={"Location": url})
    return repo


def _conditional(request, response):
    if request.method != "GET" or response.status != 200:
        return response
    # The credential is part of the tag, so a new token pays once for each URL.
    digest = hashlib.sha256(credential(request)[1].encode() + response.body).hexdigest()
    response.headers["ETag"] = tag = f'W/"{digest}"'
    if request.headers.get("if-none-match", "").removeprefix("W/") == f'"{digest}"':
        return Response(304, headers={"ETag": tag})
    return response
