"""Calls that no person typed, as the inbox holds them.

They are built and never parsed, so nothing that an agent writes in one can be a command.
"""

from collections.abc import Iterable

from pydantic import TypeAdapter

from crewline.bot.commands.parsing import Call

_CALLS = TypeAdapter(tuple[Call, ...])


def dump(calls: Iterable[Call]) -> str:
    return _CALLS.dump_json(tuple(calls)).decode()


def load(body: str) -> tuple[Call, ...]:
    return _CALLS.validate_json(body)
