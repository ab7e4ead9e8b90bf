"""Cuts text into the terms that the index holds and a query looks for. Pure."""

import re
import unicodedata
from collections import Counter
from functools import lru_cache
from itertools import chain, pairwise

_LONGEST = 48
_QUERY_START, _QUERY_END = 2500, 1000
# Thai, Hangul, kana and Han: scripts in which a space does not end every word.
_UNSPACED = (
    "\u0e01-\u0e4e\u1100-\u11ff\u3005\u3041-\u30fa\u30fc-\u30ff\u3400-\u9fff\uac00-\ud7af"
    "\U00020000-\U000323af"
)
# `\w` leaves out the vowel signs of Indic scripts.
_WORD = re.compile(rf"[{_UNSPACED}]+|(?:[^\W{_UNSPACED}]|[\u0900-\u0963\u0970-\u0dff])+")
_ASCII_WORD = re.compile(r"\w+", re.ASCII)
_IS_UNSPACED = re.compile(f"[{_UNSPACED}]")
_JOINT = re.compile(r"_+|(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_ACCENT = re.compile("[\u0300-\u036f]")
_ENDING = re.compile(r"(?<=.{3})(?:ings?|ed|(?<![su])s)$")
_FILLER = """
    a about after again all also am an and any are as at be because been before being but by can
    could did do does don for from had has have he her here his how i if in into is it its just me
    more my no not now of on once only or other our out over please s she should so some such t
    than that the their them then there these they this those to too under until up us very was we
    were what when where which while who why will with would you your
"""


def words(text: str) -> list[str]:
    if text.isascii():
        return _ASCII_WORD.findall(text)
    return _WORD.findall(unicodedata.normalize("NFKC", text))


def counted(text: str) -> Counter[str]:
    """For the index."""
    return Counter(chain.from_iterable(map(_indexed, words(text))))


def sought(text: str) -> Counter[str]:
    """For a query, where a lone character of a longer run would match too much."""
    return Counter(chain.from_iterable(map(_stems, words(text))))


def abridged(text: str) -> str:
    """Of a long query, the start and the end: what lies between is most often a log or a diff."""
    if len(text) <= _QUERY_START + _QUERY_END:
        return text
    return f"{text[:_QUERY_START]} {text[-_QUERY_END:]}"


def as_written(text: str) -> dict[str, str]:
    """For each of its terms, a word that a person would know it by."""
    return {
        term: word.lower() if word.isascii() else term
        for word in dict.fromkeys(words(text))
        for term in _stems(word)
    }


def with_ending_begun(spelling: str) -> list[str]:
    """The term of a word that was typed up to the middle of its `ing`."""
    return [stem(spelling + "ing"[n:]) for n in (1, 2) if spelling.endswith("ing"[:n])]


def spellings(word: str) -> tuple[str, ...]:
    """The word and its parts, without case and accents but with their endings."""
    if _IS_UNSPACED.match(word):
        return tuple(map("".join, pairwise(word))) or (word,)
    parts = [_folded(part) for part in _JOINT.split(word) if part]
    whole = ["".join(parts)] if len(parts) > 1 else []
    return tuple(each[:_LONGEST] for each in (*whole, *parts) if each)


def stem(spelling: str) -> str:
    """Gives the forms of an English word one term: `caches`, `cached` and `caching` are `cach`."""
    if not (spelling.isascii() and spelling.isalpha()):
        return spelling
    root = _ENDING.sub("", spelling)
    if len(root) > 3:
        root = root.removesuffix("e")
    if len(root) > 3 and root[-1] == root[-2]:
        root = root[:-1]
    return root[:-1] + "i" if len(root) > 2 and root[-1] == "y" else root


FILLER = frozenset(map(stem, _FILLER.split()))
"""Terms that say nothing of a subject. They count only in a search that has no others."""


def _folded(part: str) -> str:
    if part.isascii():
        return part.lower()
    return unicodedata.normalize(
        "NFC", _ACCENT.sub("", unicodedata.normalize("NFD", part.casefold()))
    )


@lru_cache(maxsize=16_384)
def _stems(word: str) -> tuple[str, ...]:
    return tuple(map(stem, spellings(word)))


def _indexed(word: str) -> tuple[str, ...]:
    if not word.isascii() and len(word) > 1 and _IS_UNSPACED.match(word):
        return (*_stems(word), *word)
    return _stems(word)
