"""A tool's arguments for one kind of caller: their schema, and the command that they make."""

import dataclasses
import inspect
from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import ConfigDict, Field, TypeAdapter, ValidationError, create_model
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import ErrorDetails, core_schema

from crewline.runner.commands import Command
from crewline.runner.errors import UserError
from crewline.runner.mcp.guard import Operator, Principal
from crewline.runner.mcp.toolbox import Description
from crewline.runner.mcp.tools import Tool
from crewline.runner.mcp.views import Call
from crewline.runner.values import Caller

_Group = Annotated[str, Field(description="The group's id.")]
_FAULTS_SHOWN = 5


class Form:
    def __init__(self, tool: Tool, kind: type[Caller | Operator]) -> None:
        self.tool = tool
        self.help = tool.help or inspect.getdoc(tool.command)
        self._fields = _fields(tool.command)
        hidden = {tool.own_id, "group", *tool.arguments, *tool.omit}
        arguments = {
            **({"group": _Group} if kind is Operator and "group" in self._fields else {}),
            **tool.arguments,
            **{name: field for name, field in self._fields.items() if name not in hidden},
        }
        self._model = create_model(tool.name, __config__=ConfigDict(extra="forbid"), **arguments)
        self._names = tuple(arguments)
        self.schema = self._model.model_json_schema(schema_generator=_PlainSchema)
        self.description = Description(tool.name, self.help, self.schema, tool.read_only)

    def read(self, arguments: Mapping[str, Any], caller: Principal) -> tuple[Command[Any], Call]:
        # Many models fill in every argument, with null for those that they do not want.
        given = {k: v for k, v in arguments.items() if v is not None or k not in self._names}
        try:
            values = vars(self._model.model_validate(given))
        except ValidationError as error:
            faults = " ".join(map(self._explain, error.errors()[:_FAULTS_SHOWN]))
            takes = ", ".join(self._names) or "no arguments"
            raise UserError(f"{faults} `{self.tool.name}` takes: {takes}.") from None
        agent = None
        if isinstance(caller, Caller):
            agent, values["group"] = caller.agent, caller.group
        if self.tool.own_id:
            values[self.tool.own_id] = agent
        command = self.tool.command(**{k: v for k, v in values.items() if k in self._fields})
        return command, Call(agent, values)

    def _explain(self, fault: ErrorDetails) -> str:
        name = ".".join(map(str, fault["loc"]))[:80]
        known = {"missing": "is missing", "extra_forbidden": "is not an argument"}
        if fault["type"] in known:
            return f"`{name}` {known[fault['type']]}."
        return f"`{name}`: {fault['msg']}."


def _fields(command: Any) -> dict[str, Any]:
    """Each field's type, default and docstring, as `create_model` takes them."""
    # A dataclass takes this setting only from a type that contains it.
    holder = TypeAdapter(list[command], config=ConfigDict(use_attribute_docstrings=True))
    documented = holder.json_schema()["$defs"][command.__name__]["properties"]
    return {
        field.name: (
            field.type,
            Field(
                ... if field.default is dataclasses.MISSING else field.default,
                description=documented[field.name].get("description"),
            ),
        )
        for field in dataclasses.fields(command)
    }


class _PlainSchema(GenerateJsonSchema):
    """No titles and no unions with null: they cost every prompt tokens, and say nothing."""

    def field_title_should_be_set(self, schema: object) -> bool:
        return False

    def nullable_schema(self, schema: core_schema.NullableSchema) -> JsonSchemaValue:
        return self.generate_inner(schema["schema"])

    def default_schema(self, schema: core_schema.WithDefaultSchema) -> JsonSchemaValue:
        if schema.get("default") is None:
            return self.generate_inner(schema["schema"])
        return super().default_schema(schema)

    def model_schema(self, schema: core_schema.ModelSchema) -> JsonSchemaValue:
        return {key: value for key, value in super().model_schema(schema).items() if key != "title"}
