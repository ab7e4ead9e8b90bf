"""Every setting of config.yaml."""

import json
from typing import get_origin

from pydantic_core import to_jsonable_python

from crewline.app.config import Config, fields_of, kind_inside
from crewline.app.parameters import field_docstrings
from crewline.bot.plugins.settings import PluginsSettings, Switch

from .tables import table


def reference():
    return table(("Setting", "Default", "Meaning"), _rows(Config, ""))


def _rows(model, prefix):
    for name, field in model.model_fields.items():
        meaning = field_docstrings(model).get(name, "")
        name = field.alias or name
        kind, path = kind_inside(model, name), prefix + name
        if get_origin(kind) is dict and fields_of(kind_inside(kind, "")):
            kind, path = kind_inside(kind, ""), path + ".<name>"
        if get_origin(kind) is list and fields_of(kind_inside(kind, 0)):
            yield f"`{path}`", "", meaning
            kind, path = kind_inside(kind, 0), path + "[]"
        if fields_of(kind) or kind is PluginsSettings:
            yield from _rows(kind, path + ".")
        else:
            yield f"`{path}`", _default(field), meaning
    if model is PluginsSettings:
        yield from _rows(Switch, prefix + "<name>.")


def _default(field):
    if field.is_required():
        return "required"
    value = to_jsonable_python(field.get_default(call_default_factory=True))
    if value in (None, [], {}, ""):
        return ""
    return f"`{value if isinstance(value, str) else json.dumps(value)}`"
