"""Every route of the REST API."""

from types import NoneType
from typing import get_args, get_origin

from crewline.app.operations import API, OPERATIONS

from .tables import table

_PLAIN = {NoneType: "`null`", None: "`null`", str: "A string", int: "A count", bool: "A boolean"}


def reference():
    rows = [
        (f"`{each.method} {API}{each.path}`", _fields(each), _answer(each.answer), f"`{each.verb}`")
        for each in OPERATIONS
    ]
    return table(("Route", "Fields", "Answer", "Verb"), rows)


def _fields(operation):
    return ", ".join(
        f"**`{each.name}`**" if each.required else f"`{each.name}`"
        for each in operation.parameters
        if operation.place_of(each.name) != "path"
    )


def _answer(kind):
    if get_origin(kind) in (tuple, list):
        return f"List of {_answer(get_args(kind)[0])}"
    if get_args(kind):
        return " or ".join(map(_answer, get_args(kind)))
    return _PLAIN.get(kind) or kind.__name__
