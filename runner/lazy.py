"""A `dataclass` that compiles its methods when they are first needed.

The standard one takes half a millisecond for each class. The `crewline` command and the service
define hundreds of commands and values before they do anything, and a run uses few of them.
"""

import dataclasses
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

__all__ = ["dataclass"]

_GENERATED = (
    *("__dataclass_fields__", "__dataclass_params__", "__match_args__"),
    *("__repr__", "__eq__", "__hash__", "__setattr__", "__delattr__", "__init__"),
)


class _Pending:
    """Stands in for one generated attribute. The first to be read has them all replaced."""

    def __init__(self, name: str, complete: Callable[[], type]) -> None:
        self._name = name
        self._complete = complete

    def __get__(self, instance: object, owner: type) -> Any:
        made = vars(self._complete())[self._name]
        return made.__get__(instance, owner) if callable(made) else made


def _deferred(kind: type) -> type:
    body = dict(vars(kind))
    is_ordinary = not (body.keys() & _GENERATED or hasattr(kind, "__post_init__"))
    if dataclasses.is_dataclass(kind) or not is_ordinary:
        return dataclasses.dataclass(frozen=True)(kind)

    def complete() -> type:
        # On a twin, so that no other thread meets the class while it lacks an attribute.
        twin: type = dataclasses.dataclass(frozen=True)(type(kind.__name__, (), body))
        for name in _GENERATED:
            setattr(kind, name, vars(twin)[name])
        return twin

    for name in _GENERATED:
        setattr(kind, name, _Pending(name, complete))
    return kind


if TYPE_CHECKING:
    from dataclasses import dataclass
else:

    def dataclass(kind: type | None = None, /, **options: bool) -> Any:
        if kind is None and options == {"frozen": True}:
            return _deferred
        return dataclasses.dataclass(kind, **options)
