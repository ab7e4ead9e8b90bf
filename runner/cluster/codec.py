"""Commands, results and errors as JSON, by their type annotations.

A union is told apart by shape, so dataclasses with the same fields must not share one.
"""

import json
from collections.abc import Iterator
from functools import cache
from typing import Any, get_args, get_origin, get_type_hints

from pydantic import ConfigDict, TypeAdapter

from crewline.runner.commands import Command
from crewline.runner.errors import UserError

_CONFIG = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64", ser_json_inf_nan="constants")
_Error = tuple[list[str], str, dict[str, str]]
"""Its class and that one's bases, its message, and its fields as JSON."""


def name_of(kind: type) -> str:
    return f"{kind.__module__}.{kind.__qualname__}"


def encode(kind: Any, value: object) -> bytes:
    return _adapter(kind).dump_json((value,))


def decode(kind: Any, body: bytes) -> Any:
    """Raises `ValueError` for what does not fit."""
    return _adapter(kind).validate_json(body)[0]


@cache
def result_of(command: type) -> Any:
    bases = (base for kind in command.__mro__ for base in vars(kind).get("__orig_bases__", ()))
    return next(get_args(base)[0] for base in bases if get_origin(base) is Command)


def encode_error(error: UserError) -> bytes:
    kinds = [name_of(kind) for kind in type(error).__mro__ if issubclass(kind, UserError)]
    fields = {
        name: encode(kind, vars(error)[name]).decode()
        for name, kind in _parameters(type(error)).items()
        if name in vars(error)
    }
    return json.dumps([[kinds, str(error), fields]]).encode()


def decode_error(body: bytes) -> UserError:
    """Of the nearest class that this process has loaded. A peer cannot make it import one."""
    names, message, fields = decode(_Error, body)
    known = {name_of(kind): kind for kind in _family(UserError)}
    kind = next((known[name] for name in names if name in known), UserError)
    error = kind.__new__(kind)
    error.args = (message,)
    for name, field in _parameters(kind).items():
        if name in fields:
            setattr(error, name, decode(field, fields[name].encode()))
    return error


@cache
def _adapter(kind: Any) -> TypeAdapter[tuple[Any]]:
    # A dataclass takes a config only from a type around it.
    return TypeAdapter(tuple[kind], config=_CONFIG)


def _parameters(kind: type[UserError]) -> dict[str, Any]:
    return {name: hint for name, hint in get_type_hints(kind.__init__).items() if name != "return"}


def _family(kind: type[UserError]) -> Iterator[type[UserError]]:
    yield kind
    for child in kind.__subclasses__():
        yield from _family(child)
