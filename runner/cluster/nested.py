"""Looking through the plain data that events and answers are made of."""

from collections.abc import Iterator
from dataclasses import is_dataclass


def records_in(value: object) -> Iterator[object]:
    """Every dataclass, at any depth."""
    if isinstance(value, tuple | list):
        for item in value:
            yield from records_in(item)
    elif is_dataclass(value):
        yield value
        for item in vars(value).values():
            if item and not isinstance(item, str | int | float):
                yield from records_in(item)
