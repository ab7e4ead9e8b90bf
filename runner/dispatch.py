"""Finding the method that answers a command."""

from collections.abc import Awaitable, Callable
from typing import Any, get_args, get_type_hints

Handlers = dict[type, Callable[[Any], Awaitable[Any]]]


def handlers_of(*owners: object) -> Handlers:
    """Each public method handles the type of its `command` parameter, or each type of a union."""
    handlers: Handlers = {}
    for owner in owners:
        for name, method in vars(type(owner)).items():
            if callable(method) and not name.startswith("_"):
                taken = get_type_hints(method)["command"]
                handlers |= dict.fromkeys(get_args(taken) or [taken], getattr(owner, name))
    return handlers
