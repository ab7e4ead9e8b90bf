"""Finding the method that answers a command."""

from collections.abc import Awaitable, Callable
from typing import Any, get_args, get_type_hints

Handlers = dict[type, Callable[[Any], Awaitable[Any]]]


def handlers_of(*owners: object) -> Handlers:
    """Each public method with a `command` parameter handles its type, or each type of a union."""
    handlers: Handlers = {}
    for owner in owners:
        for name, method in vars(type(owner)).items():
            is_public = callable(method) and not name.startswith("_")
            if is_public and (taken := get_type_hints(method).get("command")):
                handlers |= dict.fromkeys(get_args(taken) or [taken], getattr(owner, name))
    return handlers
