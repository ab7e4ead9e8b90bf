"""Git LFS: the batch API, and transfers at addresses with a credential of their own."""

import hashlib
import json
import re
import secrets

from .git_http import authorise
from .routing import web
from .wire import ApiError, Response, found, json_response

ROUTE = re.compile(r"/([^/]+/[^/]+?)(?:\.git)?/info/lfs/(objects/batch|locks/verify)")
HEADERS = {"Content-Type": "application/vnd.git-lfs+json"}


def serve(hub, request, caller):
    name, action = ROUTE.fullmatch(request.path).groups()
    asked = json.loads(request.body)
    operation = asked.get("operation", "upload")
    with hub.lock:
        repo = hub.find_repository(name)
        try:
            authorise(caller, repo, operation == "upload")
        except ApiError as error:
            challenge = {"LFS-Authenticate": 'Basic realm="GitHub"'}
            return json_response({"message": error.message}, error.status, HEADERS | challenge)
        if action == "locks/verify":
            return json_response({"ours": [], "theirs": []}, headers=HEADERS)
        objects = [each | _offer(repo, operation, each["oid"]) for each in asked["objects"]]
    return json_response({"transfer": "basic", "objects": objects}, headers=HEADERS)


def _offer(repo, operation, oid):
    if operation == "download" and oid not in repo.large_files:
        return {"error": {"code": 404, "message": "Object does not exist on the server"}}
    if operation == "upload" and oid in repo.large_files:
        return {}
    ticket = secrets.token_hex(16)
    repo.hub.tickets[ticket] = (operation, repo, oid)
    link = {"href": f"{repo.hub.url}/lfs/{ticket}", "header": {"Authorization": "RemoteAuth lfs"}}
    return {"authenticated": True, "actions": {operation: link}}


def _redeem(call, ticket, wanted):
    operation, repo, oid = found(call.hub.tickets.get(ticket))
    return found((repo.large_files, oid) if operation == wanted else None)


@web("GET", "/lfs/(?P<ticket>[0-9a-f]{32,32})")
def download(call, ticket):
    files, oid = _redeem(call, ticket, "download")
    return Response(200, files[oid], {"Content-Type": "application/octet-stream"})


@web("PUT", "/lfs/(?P<ticket>[0-9a-f]{32,32})")
def upload(call, ticket):
    files, oid = _redeem(call, ticket, "upload")
    if hashlib.sha256(call.request.body).hexdigest() != oid:
        raise ApiError(400, "The content does not match its id.")
    files[oid] = call.request.body
    return Response()
