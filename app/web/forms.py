"""What a request may say: its schema, and its strict reading."""

from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from typing import Annotated, Any
from urllib.parse import unquote

from pydantic import BaseModel, ConfigDict, Field, ValidationError, create_model
from pydantic_core import ErrorDetails
from quart import Request
from werkzeug.exceptions import RequestEntityTooLarge

from crewline.app.parameters import Parameter
from crewline.runner.commands import MAX_TEXT_BYTES
from crewline.runner.errors import TooLarge, UserError
from crewline.runner.nesting import check_json

MAX_BODY_BYTES = 7 * MAX_TEXT_BYTES
"""JSON may spend six bytes on one byte of text."""

# The largest that JavaScript, and so every JSON reader, holds exactly.
_Number = Annotated[int, Field(ge=0, le=2**53 - 1)]
_BOUNDED: dict[object, object] = {int: _Number, int | None: _Number | None}
_FAULTS_SHOWN = 5


class Form:
    """The parameters that travel in one part of a request, such as its query or its body."""

    def __init__(self, name: str, place: str, parameters: Iterable[Parameter]) -> None:
        self._place = place
        fields: dict[str, Any] = {
            each.name: (
                _BOUNDED.get(each.type, each.type),
                Field(... if each.required else each.default, description=each.help or None),
            )
            for each in parameters
        }
        self.names = tuple(fields)
        config = ConfigDict(extra="forbid", defer_build=True)
        self.model: type[BaseModel] = create_model(name, __config__=config, **fields)

    def read_text(self, values: Mapping[str, str]) -> dict[str, Any]:
        try:
            return vars(self.model.model_validate(values))
        except ValidationError as error:
            raise self._refusal(error) from None

    def read_path(self, segments: Mapping[str, str]) -> dict[str, Any]:
        try:
            decoded = {name: unquote(each, errors="strict") for name, each in segments.items()}
        except UnicodeDecodeError:
            raise UserError("The path is not valid UTF-8.") from None
        return self.read_text(decoded)

    def read_query(self, request: Request) -> dict[str, Any]:
        for name, values in request.args.lists():
            if len(values) > 1:
                raise UserError(f"The query has `{name[:80]}` more than once.")
        return self.read_text(request.args.to_dict())

    async def read_body(self, request: Request) -> dict[str, Any]:
        try:
            return vars(self.model.model_validate_json(await _body(request) or b"{}", strict=True))
        except ValidationError as error:
            raise self._refusal(error) from None

    def _refusal(self, error: ValidationError) -> UserError:
        return UserError(" ".join(map(self._explain, error.errors()[:_FAULTS_SHOWN])))

    def _explain(self, fault: ErrorDetails) -> str:
        name = ".".join(map(str, fault["loc"]))[:80]
        match fault["type"]:
            case "json_invalid":
                return f"The body is not valid JSON in UTF-8: {fault['ctx']['error']}."
            case "model_type" if not name:
                return "The body must be a JSON object."
            case "missing":
                return f"The {self._place} lacks `{name}`."
            case "extra_forbidden":
                close = get_close_matches(name, self.names, n=1)
                takes = f"It takes {', '.join(self.names) or 'nothing'}."
                hint = f"Did you mean `{close[0]}`?" if close else takes
                return f"The {self._place} cannot have `{name}`. {hint}"
        return f"`{name}`: {fault['msg']}."


async def _body(request: Request) -> bytes:
    try:
        if (request.content_length or 0) <= MAX_BODY_BYTES:
            body = await request.body
            if len(body) <= MAX_BODY_BYTES:
                check_json(bytes(body))
                return bytes(body)
    except RequestEntityTooLarge:
        pass
    raise TooLarge(f"The body is over {MAX_BODY_BYTES // 2**20} MiB. A text may have 1 MiB.")
