import dataclasses
import inspect
from dataclasses import FrozenInstanceError, field, fields, replace

import pytest
from pydantic import TypeAdapter

from crewline.runner import lazy


def declare(dataclass):
    @dataclass(frozen=True)
    class Point:
        """A point."""

        x: int
        tags: tuple[str, ...] = field(default_factory=tuple)
        secret: str = field(default="s", repr=False, compare=False)

    return Point


def subclassed(kind):
    @lazy.dataclass(frozen=True)
    class Deeper(kind):
        z: int = 0

    return vars(Deeper(1, z=2))


def assigned_to(kind):
    with pytest.raises(FrozenInstanceError) as refusal:
        kind(1).x = 2
    return str(refusal.value)


FIRST_USES = [
    lambda kind: repr(replace(kind(1), tags=("a",))),
    lambda kind: (kind(1) == kind(1, secret="t"), kind(1) == kind(2), hash(kind(1))),
    lambda kind: [(each.name, each.default) for each in fields(kind)],
    lambda kind: list(inspect.signature(kind).parameters),
    lambda kind: kind.__match_args__,
    lambda kind: TypeAdapter(kind).json_schema(),
    lambda kind: TypeAdapter(kind).validate_json('{"x": 1}') == kind(1),
    subclassed,
    assigned_to,
]


def test_whatever_comes_first_it_is_like_the_standard_one():
    for use in FIRST_USES:
        assert use(declare(lazy.dataclass)) == use(declare(dataclasses.dataclass))


def test_nothing_is_compiled_before_it_is_used():
    kind = declare(lazy.dataclass)
    assert not inspect.isfunction(vars(kind)["__init__"])
    kind(1)
    assert inspect.isfunction(vars(kind)["__init__"])
