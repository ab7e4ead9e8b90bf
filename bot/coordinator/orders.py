"""A delegation's calls, as the inbox holds them.

They are built and never parsed, so nothing that the coordinator writes can be a command.
"""

import hashlib
from collections.abc import Iterable

from pydantic import TypeAdapter

from crewline.bot.commands.parsing import Call

_CALLS = TypeAdapter(tuple[Call, ...])


def id_for(key: str) -> int:
    """For a happening that is no object of GitHub's. The inbox takes it once."""
    return int(hashlib.sha256(key.encode(errors="replace")).hexdigest()[:14], 16)


def dump(calls: Iterable[Call]) -> str:
    return _CALLS.dump_json(tuple(calls)).decode()


def load(body: str) -> tuple[Call, ...]:
    return _CALLS.validate_json(body)
