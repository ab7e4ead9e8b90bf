"""Masks a machine's secrets in whole commands and answers, which the other machine cannot."""

from collections.abc import Collection
from dataclasses import is_dataclass, replace
from typing import Any, TypeVar, cast

from crewline.runner.masking import mask_known
from crewline.runner.transcripts.values import TranscriptHit, TranscriptSearch

Value = TypeVar("Value")

# A weak password may be a word in one of these, and the other machine must still know them.
_NAMES = frozenset(
    """
    id key task_key after group groups top parent agent agents sender to owner data kind state
    repository repositories name base ref branch path paths session integration role tunnel
    commit commits head has start snapshot foundations copied
    """.split()  # noqa: SIM905
)
_WORDLESS = frozenset({type(None), bool, int, float})


def concealed(value: Value, secrets: Collection[str]) -> Value:
    """The same object, if it holds none."""
    return cast(Value, _masked(value, frozenset(secrets))) if secrets else value


def _masked(value: Any, known: frozenset[str], is_name: bool = False) -> Any:
    kind = type(value)
    if kind in _WORDLESS:
        return value
    if kind is str and not is_name:
        return mask_known(value, known)
    if kind in (tuple, list):
        return _unless_equal(value, kind(_masked(item, known, is_name) for item in value))
    if kind is dict:
        return _unless_equal(value, {key: _masked(item, known) for key, item in value.items()})
    if not is_dataclass(kind):
        return value
    new = {name: _masked(item, known, name in _NAMES) for name, item in vars(value).items()}
    if kind is TranscriptSearch:  # A hit's three pieces may each hold a part of a secret.
        new["hits"] = tuple(hit for hit in new["hits"] if not _splits_a_secret(hit, known))
    changed = {name: item for name, item in new.items() if item is not getattr(value, name)}
    return replace(value, **changed) if changed else value


def _unless_equal(old: Value, new: Value) -> Value:
    return old if new == old else new


def _splits_a_secret(hit: TranscriptHit, known: frozenset[str]) -> bool:
    words = hit.lead + hit.match + hit.trail
    return mask_known(words, known) != words
