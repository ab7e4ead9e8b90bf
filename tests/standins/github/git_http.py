"""Git's smart HTTP protocol, through `git http-backend`, behind GitHub's access rules."""

import re
import subprocess
from pathlib import Path

from .access import at_least
from .git import ENVIRONMENT
from .pushes import pushing
from .wire import ApiError, Response

ROUTE = re.compile(r"/([^/]+/[^/]+?)(?:\.git)?/(info/refs|git-upload-pack|git-receive-pack)")


def serve(hub, request, caller):
    name, action = ROUTE.fullmatch(request.path).groups()
    is_push = "git-receive-pack" in (action, request.query.get("service"))
    with hub.lock:
        repo = hub.find_repository(name)
        try:
            only_refs = authorise(caller, repo, is_push)
        except ApiError as error:
            return refuse(error)
        folder = repo.git.folder
        if action == "git-receive-pack":
            # Under the lock, so that whoever has pushed finds the pull requests up to date.
            with pushing(repo, caller.user):
                response = _backend(folder, action, request, _rules(caller, repo, only_refs))
            response.body = _with_reasons(response.body)
            return response
    return _backend(folder, action, request)


def refuse(error):
    headers = {"Content-Type": "text/plain", "WWW-Authenticate": 'Basic realm="GitHub"'}
    return Response(error.status, error.message.encode(), headers)


def authorise(caller, repo, is_push):
    """Returns the only branches that may be pushed to, for a maintainer in someone's fork."""
    try:
        _require_access(caller, repo, is_push)
    except ApiError:
        base = repo and repo.parent
        offered = [
            f"refs/heads/{issue.pull.head}"
            for issue in (base.open_pulls if base else ())
            if issue.pull.head_repo is repo and issue.pull.maintainer_can_modify
        ]
        if not offered:
            raise
        _require_access(caller, base, is_push=True)
        return offered
    return []


def _rules(caller, repo, only_refs):
    """For `hooks/update`."""
    token = caller.token
    may_change_workflows = not token or at_least(token.permissions.get("workflows"), "write")
    return {
        "GIT_CONFIG_COUNT": "1",
        "GIT_CONFIG_KEY_0": "core.hooksPath",
        "GIT_CONFIG_VALUE_0": str(Path(__file__).with_name("hooks")),
        "ONLY_REFS": " ".join(only_refs),
        "PROTECTED": " ".join(repo.protected),
        "NO_WORKFLOWS": "" if may_change_workflows else "1",
        "SCAN_SECRETS": "1" if repo.scans_for_secrets else "",
    }


def _with_reasons(body):
    """GitHub gives a refusal's reason in the report itself, where git has only "hook declined"."""
    if b"REASON " not in body:
        return body
    report, said = (b"".join(p[1:] for p in _packets(body) if p[0] == band) for band in (1, 2))
    reasons = dict(re.findall(rb"REASON (\S+) (.*\n)", said))
    said = re.sub(rb"(REASON |error: hook declined).*\n", b"", said)
    lines = []
    for line in _packets(report):
        ref = line.split()[1]
        lines.append(_packet(b"ng %b %b" % (ref, reasons[ref]) if ref in reasons else line))
    return _packet(b"\2" + said) + _packet(b"\1" + b"".join(lines) + b"0000") + b"0000"


def _packets(stream):
    while size := int(stream[:4] or b"0", 16):
        yield stream[4:size]
        stream = stream[size:]


def _packet(data):
    return b"%04x%b" % (len(data) + 4, data)


def _require_access(caller, repo, is_push):
    if not caller.user and (is_push or repo is None or repo.private):
        raise ApiError(401, "Invalid username or token.")
    if repo is None or not caller.sees(repo):
        raise ApiError(404, "Repository not found.")
    try:
        caller.require_permission(repo, "write" if is_push else "read", "contents")
        caller.require_role(repo, "write" if is_push else "read")
    except ApiError:
        raise ApiError(403, "Write access to repository not granted.") from None
    if is_push and repo.archived:
        raise ApiError(403, "This repository was archived so it is read-only.")


def _backend(folder, action, request, rules=None):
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
        env=ENVIRONMENT | variables | (rules or {}),
        input=request.body,
        capture_output=True,
    )
    head, _, body = done.stdout.partition(b"\r\n\r\n")
    headers = dict(line.split(": ", 1) for line in head.decode().splitlines())
    return Response(int(headers.pop("Status", "200")[:3]), body, headers)
