"""The table of routes, and what a handler is given."""

import json
import math
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import Any
from urllib.parse import unquote, urlencode

from .access import Caller
from .model import Repository
from .wire import ApiError, Request, found, invalid, json_response

REPOSITORY = r"(?:/repos/(?P<full_name>[^/]+/[^/]+)|/repositories/(?P<repository_id>\d+))"
NUMERIC = ("id", "number", "reaction")


@dataclass(frozen=True)
class Route:
    method: str
    pattern: re.Pattern
    handler: Callable
    options: dict


class Router:
    def __init__(self):
        self.routes = []

    def __call__(self, method, template, **options):
        """Register a handler. In the template `~` is a repository, by name or by id."""
        pattern = re.sub(r"\{(\w+)\}", _group, template).replace("~", REPOSITORY)

        def register(handler):
            self.routes.append(Route(method, re.compile(pattern), handler, options))
            return handler

        return register

    def match(self, request):
        for route in self.routes:
            if route.method == request.method and (match := route.pattern.fullmatch(request.path)):
                return route, {
                    name: int(value) if name in NUMERIC else unquote(value)
                    for name, value in match.groupdict().items()
                    if value is not None
                }
        return None, {}


def _group(match):
    return f"(?P<{match[1]}>{'[0-9]+' if match[1] in NUMERIC else '[^/]+'})"


# Options: `auth` is "token" (the default), "jwt" or "none"; `needs` names the permissions of which
# an installation must hold one, to read for a GET and to write otherwise.
rest = Router()
web = Router()


@dataclass
class Call:
    hub: Any
    request: Request
    caller: Caller
    repo: Repository | None = None
    now: int = field(init=False)

    def __post_init__(self):
        self.now = self.hub.clock.now()

    @property
    def user(self):
        return self.caller.user

    @property
    def level(self):
        return "read" if self.request.method == "GET" else "write"

    @cached_property
    def json(self):
        try:
            return json.loads(self.request.body or "{}") or {}
        except ValueError:
            raise ApiError(400, "Problems parsing JSON") from None

    def string(self, name):
        value = self.json.get(name) if isinstance(self.json, dict) else None
        if not isinstance(value, str):
            raise ApiError(422, f'Invalid request.\n\n"{name}" wasn\'t supplied.')
        return value

    def choice(self, name, *allowed):
        """A query parameter; the first allowed value is its default."""
        value = self.request.query.get(name, allowed[0])
        if value not in allowed:
            raise invalid("Query", name, code="invalid")
        return value

    def issue(self, number):
        issue = found(self.repo.issues.get(number))
        self.caller.require_thread(issue, self.level)
        if issue.deleted:
            raise ApiError(410, "This issue was deleted")
        if not issue.pull and not self.repo.has_issues:
            raise ApiError(410, "Issues are disabled for this repo")
        return issue

    def pull(self, number):
        issue = self.issue(number)
        found(issue.pull)
        return issue

    def remark(self, kind, id):
        text = self.hub.texts.get(id)
        there = isinstance(text, kind) and text.repo is self.repo and not text.deleted
        self.issue(found(text if there else None).issue.number)
        return text

    def since(self, texts):
        if "since" not in self.request.query:
            return list(texts)
        text = self.request.query["since"]
        if not re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(Z|[+-]\d\d:\d\d)", text):
            raise invalid("Query", "since", "The since parameter needs to be in ISO 8601 format")
        first = datetime.fromisoformat(text).timestamp() + (not self.hub.since_is_inclusive)
        return [each for each in texts if each.updated_at >= first]

    def ordered(self, texts, direction):
        sort = self.choice("sort", "created", "updated")
        return sorted(
            texts,
            key=lambda each: (getattr(each, f"{sort}_at"), each.id),
            reverse=direction == "desc",
        )

    def count(self, name, default):
        value = self.request.query.get(name, "")
        return int(value) if value.isdecimal() and int(value) > 0 else default

    @property
    def per_page(self):
        return min(self.count("per_page", 30), 100)

    def link(self, relation, **query):
        request = self.request
        return (
            f'<{request.base}{request.path}?{urlencode(request.query | query)}>; rel="{relation}"'
        )

    def page(self, items, shape, *, key=None, **beside):
        size, number = self.per_page, self.count("page", 1)
        last = max(math.ceil(len(items) / size), 1)
        links = []
        if number < last:
            links += [self.link("next", page=number + 1), self.link("last", page=last)]
        if number > 1:
            links += [self.link("prev", page=number - 1), self.link("first", page=1)]
        data = [shape(item) for item in items[(number - 1) * size : number * size]]
        if key:
            data = {"total_count": len(items), key: data, **beside}
        return json_response(data, headers={"Link": ", ".join(links)} if links else None)
