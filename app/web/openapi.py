"""The OpenAPI document, made from the same definitions as the routes."""

from dataclasses import dataclass
from typing import Any

from pydantic import ConfigDict, TypeAdapter
from pydantic.json_schema import GenerateJsonSchema

from crewline.app.operations import API, OPERATIONS
from crewline.app.web import events
from crewline.app.web.endpoints import KEY_HEADER, Endpoint, endpoint_of
from crewline.app.web.forms import Form
from crewline.runner.events import FOR_THE_HUB, Event

Json = dict[str, Any]

_REFERENCE = "#/components/schemas/{model}"

_REFUSALS = {
    "400": "The request is malformed, or cannot be met as things stand.",
    "401": "The token is missing or wrong.",
    "403": "The Host or the Origin is not this service's.",
    "404": "Something that the request names does not exist.",
    "413": "The body, or a text in it, is past its limit.",
}


@dataclass(frozen=True)
class Error:
    error: str
    """The cause, for a person to read."""


def document() -> Json:
    from importlib.metadata import version

    schemas = _Schemas()
    refusals = {status: _content(schemas.of(Error), why) for status, why in _REFUSALS.items()}
    paths: dict[str, Json] = {}
    for operation in OPERATIONS:
        entry = _entry(endpoint_of(operation), schemas)
        entry["responses"] |= refusals
        paths.setdefault(API + operation.path, {})[operation.method.lower()] = entry
    paths[f"{API}/events"] = {"get": _events_entry(schemas)}
    paths[f"{API}/events"]["get"]["responses"] |= refusals
    return {
        "openapi": "3.1.0",
        "info": {"title": "Crewline", "version": version("crewline")},
        "security": [{"token": []}],
        "paths": paths,
        "components": {
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
            "schemas": dict(sorted(schemas.named.items())),
        },
    }


class _Schemas:
    """Collects the named schemas that the others refer to."""

    def __init__(self) -> None:
        self.named: Json = {}

    def of(self, kind: Any) -> Json:
        # A dataclass takes these settings only from a type that contains it.
        config = ConfigDict(
            use_attribute_docstrings=True, json_schema_serialization_defaults_required=True
        )
        holder = TypeAdapter(list[kind], config=config).json_schema(
            mode="serialization",
            ref_template=_REFERENCE,
            schema_generator=_Untitled,
        )
        self.named |= holder.get("$defs", {})
        return dict(holder["items"])


class _Untitled(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: object) -> bool:
        return False


def _entry(endpoint: Endpoint, schemas: _Schemas) -> Json:
    operation = endpoint.operation
    entry: Json = {
        "operationId": operation.command.__name__,
        "summary": operation.help.splitlines()[0],
        "description": operation.help,
        "parameters": _parameters(endpoint.path, "path") + _parameters(endpoint.query, "query"),
        "responses": {"200": _content(schemas.of(operation.answer), "The answer.")},
    }
    if endpoint.takes_key:
        entry["parameters"].append(_header(KEY_HEADER, "Another way to give `key`."))
    if endpoint.body.names:
        body = _schema(endpoint.body)
        schemas.named = body.pop("$defs", {}) | schemas.named
        entry["requestBody"] = _content(body, "The command.") | {"required": "required" in body}
    return entry


def _events_entry(schemas: _Schemas) -> Json:
    kinds = []
    for kind in Event.__subclasses__():
        if kind in FOR_THE_HUB:
            continue
        kinds.append(schemas.of(kind))
        schema = schemas.named[kind.__name__]
        schema["properties"] |= {"id": {"type": "integer"}, "kind": {"const": kind.__name__}}
        schema["required"] += ["id", "kind"]
    schemas.named["Event"] = {"oneOf": kinds}
    resume = _header(events.RESUME_HEADER, "Like `after`, and stronger.")
    return {
        "operationId": "FollowEvents",
        "summary": events.Subscription.__doc__,
        "parameters": [*_parameters(events.form(), "query"), resume],
        "responses": {"200": _content({"type": "string"}, "The stream.", "text/event-stream")},
    }


def _schema(form: Form) -> Json:
    return form.model.model_json_schema(ref_template=_REFERENCE, schema_generator=_Untitled)


def _parameters(form: Form, place: str) -> list[Json]:
    whole = _schema(form)
    return [
        {
            "name": name,
            "in": place,
            "required": name in whole.get("required", ()),
            "description": schema.pop("description", ""),
            # A URL has no null. Leaving the parameter out says the same.
            "schema": schema["anyOf"][0] if "anyOf" in schema else schema,
        }
        for name, schema in whole["properties"].items()
    ]


def _header(name: str, description: str) -> Json:
    return {"name": name, "in": "header", "description": description, "schema": {"type": "string"}}


def _content(schema: Json, description: str, media_type: str = "application/json") -> Json:
    return {"description": description, "content": {media_type: {"schema": schema}}}
