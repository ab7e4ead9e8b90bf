"""Requests, responses and errors, apart from any socket."""

import json
from dataclasses import dataclass, field
from urllib.parse import parse_qsl, urlencode

DOCUMENTATION = "https://docs.github.com/rest"


@dataclass
class Request:
    method: str
    path: str
    query: dict = field(default_factory=dict)
    headers: dict = field(default_factory=dict)  # names in lower case
    body: bytes = b""
    base: str = ""  # what the client put before `path`

    @property
    def query_string(self):
        return f"?{urlencode(self.query)}" if self.query else ""

    @property
    def form(self):
        return dict(parse_qsl(self.body.decode(), keep_blank_values=True))


@dataclass
class Response:
    status: int = 200
    body: bytes = b""
    headers: dict = field(default_factory=dict)


def json_response(data, status=200, headers=None):
    body = json.dumps(data, separators=(",", ":")).encode()
    kind = {"Content-Type": "application/json; charset=utf-8"}
    return Response(status, body, kind | (headers or {}))


def redirect(location, status=302):
    return Response(status, headers={"Location": location})


class ApiError(Exception):
    def __init__(self, status, message, *, headers=None, **details):
        super().__init__(f"{status} {message} {details or ''}".strip())
        self.status, self.message = status, message
        self.headers, self.details = headers, details

    def response(self):
        data = {"message": self.message, **self.details, "documentation_url": DOCUMENTATION}
        return json_response(data | {"status": str(self.status)}, self.status, self.headers)


def not_found():
    return ApiError(404, "Not Found")


def found(thing):
    if thing is None:
        raise not_found()
    return thing


def invalid(resource, field, message=None, code="custom"):
    error = {"resource": resource, "field": field, "code": code}
    if message:
        error["message"] = message
    return ApiError(422, "Validation Failed", errors=[error])
