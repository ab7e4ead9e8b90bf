"""Asking the running service. The standard library's client loads ten times faster than httpx."""

import json
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING, Any
from urllib.parse import quote, urlencode

from crewline.app.home import Home
from crewline.app.lock import Running, running
from crewline.app.operations import API, BY_COMMAND, CLI_AGENT
from crewline.runner.commands import Command
from crewline.runner.errors import NotFound, UserError

if TYPE_CHECKING:
    from http.client import HTTPResponse

Json = dict[str, Any]

READ_SECONDS = 40
"""Longer than two heartbeats of the event stream."""
CHANGE_SECONDS = 600
"""Starting an agent may have to clone its workspace."""


class Unreachable(UserError):
    """The service is not there, or has stopped answering."""


def require_service(home: Home) -> Running:
    if service := running(home):
        return service
    raise Unreachable(f"Crewline is not running for {home.root}. Start it with `crewline start`.")


def execute(home: Home, command: type[Command[Any]], **values: Any) -> Any:
    """Returns the command's answer, as JSON has it. A value of None is left to its default."""
    operation = BY_COMMAND[command]
    parts: dict[str, Json] = {"path": {}, "query": {}, "body": {}}
    for name, value in values.items():
        place = operation.place_of(name)
        if place == "path" and value == "":
            raise UserError(f"The {name} is empty.")
        if value is not None:
            _require_utf8(name, value)
            parts[place][name] = quote(str(value), safe="") if place == "path" else value
    path = API + operation.path.format_map(parts["path"]) + _query(parts["query"])
    return ask(home, operation.method, path, parts["body"])


def ask(home: Home, method: str, path: str, body: Json | None = None, patience: float = 0) -> Any:
    with _request(home, method, path, body, patience) as response:
        return json.load(response)


def events(home: Home, **query: Any) -> Iterator[tuple[int, Json | None]]:
    """Each event with its id, until the service stops. The first, and each heartbeat, is None."""
    _require_utf8("group", query)
    with _request(home, "GET", f"{API}/events{_query(query)}") as response:
        frame: dict[bytes, bytes] = {}
        for line in response:
            name, _, value = line.partition(b":")
            frame[name] = value
            if line == b"\n":
                yield int(frame[b"id"]), json.loads(frame.get(b"data", b"null"))
                frame = {}


@contextmanager
def _request(
    home: Home, method: str, path: str, body: Json | None = None, patience: float = 0
) -> Iterator["HTTPResponse"]:
    from http.client import HTTPConnection, HTTPException

    # Only while the lock is held: by now, a dead service's port may be someone else's.
    service = require_service(home)
    patience = patience or (READ_SECONDS if method == "GET" else CHANGE_SECONDS)
    headers = {"Authorization": f"Bearer {home.token()}", "Content-Type": "application/json"}
    headers["User-Agent"] = CLI_AGENT
    content = json.dumps(body, ensure_ascii=False).encode() if body else None
    with closing(HTTPConnection(service.url.removeprefix("http://"), timeout=patience)) as link:
        try:
            link.request(method, path, content, headers)
            response = link.getresponse()
            if response.status == 401:
                raise UserError(
                    "Crewline refused the token, which may just have been replaced. Try again."
                )
            if response.status >= 400 and path != "/health":
                kind = NotFound if response.status == 404 else UserError
                raise kind(json.load(response)["error"])
            yield response
        except (OSError, HTTPException, ValueError) as error:
            raise Unreachable(
                f"Crewline (pid {service.pid}) did not answer at {service.url}: {error}"
            ) from None


def _query(values: Mapping[str, Any]) -> str:
    given = {name: value for name, value in values.items() if value is not None}
    return f"?{urlencode(given)}" if given else ""


def _require_utf8(name: str, value: object) -> None:
    try:
        json.dumps(value, ensure_ascii=False).encode()
    except UnicodeEncodeError:
        raise UserError(f"The {name} is not valid UTF-8.") from None
