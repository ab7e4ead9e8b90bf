"""Asking the running service. The standard library's client loads ten times faster than httpx."""

import json
from typing import Any

from crewline.app.home import Home
from crewline.app.lock import Running, running
from crewline.runner.errors import UserError

TIMEOUT_SECONDS = 20


class ServiceDown(UserError):
    def __init__(self, home: Home) -> None:
        super().__init__(
            f"Crewline is not running for {home.root}. Start it with `crewline start`."
        )


def require_service(home: Home) -> Running:
    if service := running(home):
        return service
    raise ServiceDown(home)


def ask(home: Home, method: str, path: str) -> Any:
    from http.client import HTTPConnection, HTTPException

    # Only while the lock is held: by now, a dead service's port may be someone else's.
    service = require_service(home)
    connection = HTTPConnection(service.url.removeprefix("http://"), timeout=TIMEOUT_SECONDS)
    try:
        connection.request(method, path, headers={"Authorization": f"Bearer {home.token()}"})
        response = connection.getresponse()
        answer = json.load(response)
    except (OSError, HTTPException, ValueError) as error:
        raise UserError(
            f"Crewline (pid {service.pid}) did not answer at {service.url}: {error}"
        ) from None
    finally:
        connection.close()
    if response.status == 401:
        raise UserError("The token has changed since Crewline started. Stop it and start it again.")
    if response.status >= 400:
        raise UserError(answer["error"])
    return answer
