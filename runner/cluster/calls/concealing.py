"""Masks a machine's secrets in whole commands and answers, which the other machine cannot."""

from collections.abc import Collection
from dataclasses import fields, is_dataclass, replace
from typing import Any, TypeVar

from crewline.runner.masking import mask_known
from crewline.runner.transcripts.values import TranscriptHit, TranscriptSearch

Value = TypeVar("Value")

# A weak password may be a word in one of these, and the other machine must still know them.
_NAMES = frozenset(
    """
    id key task_key after group groups top parent agent agents sender to owner data kind state
    repository repositories name base ref branch path paths session integration role tunnel
    """.split()  # noqa: SIM905
)


def concealed(value: Value, secrets: Collection[str]) -> Value:
    """The same object, if it holds none."""
    known = frozenset(secrets)

    def walk(each: Any) -> Any:
        if type(each) is str:
            return mask_known(each, known)
        if type(each) is bytes:  # A file, in whatever encoding.
            text = each.decode(errors="surrogateescape")
            return _unless_equal(each, mask_known(text, known).encode(errors="surrogateescape"))
        if type(each) in (tuple, list):
            return _unless_equal(each, type(each)(map(walk, each)))
        if type(each) is dict:
            return _unless_equal(each, {key: walk(item) for key, item in each.items()})
        if not is_dataclass(each) or isinstance(each, type):
            return each
        old = {
            f.name: getattr(each, f.name) for f in fields(each) if f.init and f.name not in _NAMES
        }
        if isinstance(each, TranscriptSearch):
            # A hit's three pieces may each hold a part of one.
            old["hits"] = tuple(hit for hit in each.hits if walk(text := _words(hit)) == text)
        new = {name: walk(item) for name, item in old.items()}
        return (
            each if all(new[name] is getattr(each, name) for name in new) else replace(each, **new)
        )

    return walk(value) if known else value  # type: ignore[no-any-return]


def _unless_equal(old: Value, new: Value) -> Value:
    return old if new == old else new


def _words(hit: TranscriptHit) -> str:
    return hit.lead + hit.match + hit.trail
