"""From a request to the command that it asks for."""

from collections.abc import Mapping
from functools import cache
from typing import Any

from quart import Request

from crewline.app.operations import Operation
from crewline.app.web.forms import Form
from crewline.runner.commands import Command
from crewline.runner.errors import UserError

KEY_HEADER = "Idempotency-Key"


class Endpoint:
    def __init__(self, operation: Operation) -> None:
        self.operation = operation
        self.path, self.query, self.body = map(self._form, ("path", "query", "body"))
        self.takes_key = "key" in self.body.names

    async def read(self, request: Request, path: Mapping[str, str]) -> Command[Any]:
        values = self.path.read_path(path) | self.query.read_query(request)
        values |= await self.body.read_body(request)
        if self.takes_key and (key := request.headers.get(KEY_HEADER)) is not None:
            if not key or not key.isascii():
                raise UserError(f"`{KEY_HEADER}` must be ASCII, and not empty.")
            if values["key"] not in (None, key):
                raise UserError(f"`{KEY_HEADER}` and `key` differ. Give one of them.")
            values["key"] = key
        return self.operation.command(**values, **self.operation.fixed)

    def _form(self, place: str) -> Form:
        operation = self.operation
        here = [each for each in operation.parameters if operation.place_of(each.name) == place]
        return Form(operation.command.__name__, place, here)


@cache
def endpoint_of(operation: Operation) -> Endpoint:
    """Built on first use, to keep pydantic's work out of the start."""
    return Endpoint(operation)
