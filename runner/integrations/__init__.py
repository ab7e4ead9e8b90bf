"""The interface behind which each CLI of `clis/` stands, and what they share."""

from collections.abc import Iterator, Mapping
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING

from crewline.runner import clis

if TYPE_CHECKING:
    from crewline.runner.integrations.base import Integration


class _Kinds(Mapping[str, "Integration"]):
    """A CLI's module is loaded when it is first used."""

    def __getitem__(self, name: str) -> "Integration":
        return _load(name)

    def __iter__(self) -> Iterator[str]:
        return iter(clis.NAMES)

    def __len__(self) -> int:
        return len(clis.NAMES)


@cache
def _load(name: str) -> "Integration":
    if name not in clis.NAMES:
        raise KeyError(name)
    kind: Integration = import_module(f"{clis.__name__}.{name.replace('-', '_')}").INTEGRATION
    return kind


KINDS = _Kinds()
