"""The JSON Schema of `config.yaml`, for editors."""

import json
from contextlib import suppress

from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema

from crewline.app.config import Config
from crewline.app.home import Home
from crewline.app.parameters import field_docstrings
from crewline.runner.files import replace_file


def schema_text() -> str:
    schema = Config.model_json_schema(schema_generator=_AsTyped)
    heading = {"$schema": _AsTyped.schema_dialect, "title": "Crewline's config.yaml"}
    return json.dumps(heading | schema | heading, indent=2, ensure_ascii=False) + "\n"


def renew_schema(home: Home) -> None:
    """Keep the copy beside `config.yaml`, if there is one, true to this version."""
    with suppress(OSError):
        if home.schema_file.read_bytes() != (text := schema_text()).encode():
            replace_file(home.schema_file, text, 0o644)


class _AsTyped(GenerateJsonSchema):
    """Allows what the loader does: a setting may be left empty, and text needs no quotes."""

    def field_title_should_be_set(self, schema: object) -> bool:
        return False

    def str_schema(self, schema: core_schema.StringSchema) -> JsonSchemaValue:
        return super().str_schema(schema) | {"type": ["string", "number", "boolean"]}

    def dict_schema(self, schema: core_schema.DictSchema) -> JsonSchemaValue:
        result = super().dict_schema(schema)
        if "patternProperties" in result:
            result["additionalProperties"] = False
        else:
            result["additionalProperties"] = _or_empty(result["additionalProperties"])
        return result

    def model_schema(self, schema: core_schema.ModelSchema) -> JsonSchemaValue:
        result, section = super().model_schema(schema), schema["cls"]
        docstrings = field_docstrings(section)
        for name, field in section.model_fields.items():
            if name in docstrings:
                result["properties"][field.alias or name]["description"] = docstrings[name]
        return _or_empty(result)

    def default_schema(self, schema: core_schema.WithDefaultSchema) -> JsonSchemaValue:
        result = super().default_schema(schema)
        if not isinstance(result.get("default"), str | int | float):
            result.pop("default", None)
        return _or_empty(result)

    def nullable_schema(self, schema: core_schema.NullableSchema) -> JsonSchemaValue:
        return _or_empty(self.generate_inner(schema["schema"]))


def _or_empty(schema: JsonSchemaValue) -> JsonSchemaValue:
    if "anyOf" in schema:
        return schema | {"anyOf": [_or_empty(option) for option in schema["anyOf"]]}
    types = schema.get("type", ["null"])
    if "null" in types:
        return schema
    choices = {"enum": [*schema["enum"], None]} if "enum" in schema else {}
    return schema | choices | {"type": [*([types] if isinstance(types, str) else types), "null"]}
