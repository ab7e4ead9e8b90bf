"""The coordinator's group has an id that no other thread's group can have."""

import re
from collections.abc import Container
from itertools import chain, count

_GROUP = re.compile(r"coordinator(_\d+)?")


def coordinator_group(taken: Container[str]) -> str:
    names = chain(["coordinator"], (f"coordinator_{n}" for n in count(2)))
    return next(name for name in names if name not in taken)


def is_coordinator(group: str) -> bool:
    return _GROUP.fullmatch(group) is not None
