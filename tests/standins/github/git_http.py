"""Git's smart HTTP protocol, through `git http-backend`, behind GitHub's access rules."""

import re
import subprocess

from .git import ENVIRONMENT
from .rest.pulls import after_push
from .wire import ApiError, Response

ROUTE = re.compile(r"/([^/]+/[^/]+?)(?:\.git)?/(info/refs|git-upload-pack|git-receive-pack)")


def serve(hub, request, caller):
    name, action = ROUTE.fullmatch(request.path).groups()
    pushing = "git-receive-pack" in (action, request.query.get("service"))
    with hub.lock:
        repo = hub.find_repository(name)
        try:
            _authorise(caller, repo, pushing)
        except ApiError as error:
            return refuse(error)
        folder = repo.git.folder
        if action == "git-receive-pack":
            # Under the lock, so that whoever has pushed finds the pull requests up to date.
            before = repo.git.branches()
            response = _backend(folder, action, request)
            if repo.git.branches() != before:
                after_push(repo, caller.user)
            return response
    return _backend(folder, action, request)


def refuse(error):
    headers = {"Content-Type": "text/plain", "WWW-Authenticate": 'Basic realm="GitHub"'}
    return Response(error.status, error.message.encode(), headers)


def _authorise(caller, repo, pushing):
    if not caller.user and (pushing or repo is None or repo.private):
        raise ApiError(401, "Invalid username or token.")
    if repo is None or not caller.sees(repo):
        raise ApiError(404, "Repository not found.")
    try:
        caller.require_permission(repo, "write" if pushing else "read", "contents")
        caller.require_role(repo, "write" if pushing else "read")
    except ApiError:
        raise ApiError(403, "Write access to repository not granted.") from None
    if pushing and repo.archived:
        raise ApiError(403, "This repository was archived so it is read-only.")


def _backend(folder, action, request):
    variables = {
        "GIT_PROJECT_ROOT": str(folder),
        "GIT_HTTP_EXPORT_ALL": "1",
        "PATH_INFO": f"/{action}",
        "REQUEST_METHOD": request.method,
        "QUERY_STRING": request.query_string.removeprefix("?"),
        "CONTENT_LENGTH": str(len(request.body)),
        "CONTENT_TYPE": request.headers.get("content-type", ""),
        "HTTP_CONTENT_ENCODING": request.headers.get("content-encoding", ""),
        "HTTP_GIT_PROTOCOL": request.headers.get("git-protocol", ""),
    }
    done = subprocess.run(
        ["git", "http-backend"],
        env=ENVIRONMENT | variables,
        input=request.body,
        capture_output=True,
    )
    head, _, body = done.stdout.partition(b"\r\n\r\n")
    headers = dict(line.split(": ", 1) for line in head.decode().splitlines())
    return Response(int(headers.pop("Status", "200")[:3]), body, headers)
