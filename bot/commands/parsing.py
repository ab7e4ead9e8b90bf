"""Reads a comment into calls. No I/O."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cache
from itertools import groupby

from crewline.bot.briefing.cleaner import INVISIBLE, clean, clean_line
from crewline.bot.commands.layout import lay_out
from crewline.bot.commands.mail import find_mail

PREFIX = "/crew"
REQUEST = "do"
HELP = "help"

_GAP = rf"[\s{INVISIBLE}]"
_LEADING_GAP = re.compile(f"{_GAP}*")
_LEADING_INVISIBLE = re.compile(f"^[{INVISIBLE}]+")
_FIRST_WORD = re.compile(rf"(\S+){_GAP}*")
_PUNCTUATION = ".,:;!?\u2026\u3002\uff01\uff0c\uff1a\uff1f\"'`*\u2018\u2019\u201c\u201d "
_EMOJI = re.compile("[\u2600-\u27bf\U0001f000-\U0001faff]")
# Here `do` belongs to the sentence, which would say something else without it.
_AUXILIARY = re.compile(
    r"do\s+(?:not|nothing|i|we|you|they|as|so|away)(?![\w/.-]?\w)", re.IGNORECASE
)
_LONGEST_VERB_LINE = 500
_LIKENESS = 0.75  # Two swapped letters in a word of four. `start` and `status` score 0.73.


@dataclass(frozen=True)
class Call:
    verb: str
    text: str = ""


@dataclass(frozen=True)
class NearMiss:
    typed: str
    meant: str


@dataclass(frozen=True)
class Reading:
    calls: tuple[Call, ...] = ()
    near_misses: tuple[NearMiss, ...] = ()
    plain: str = ""
    """A comment with no command, if it could be meant for a bot that listens."""


def parse(
    body: str,
    verbs: Mapping[str, bool],
    slug: str | None = None,
    is_own: Callable[[str], bool] = lambda line: True,
) -> Reading:
    """`verbs` says for each verb whether it takes text. Lines that fail `is_own` are left out."""
    # A byte order mark must not stop a line from opening a fence or a quote.
    lines = [_LEADING_INVISIBLE.sub("", line) for line in re.split(r"\r\n?|\n", body)]
    layout = lay_out(lines)
    mail = find_mail(lines, layout)
    calls: list[tuple[str, list[tuple[bool, str]]]] = []
    near_misses = []
    has_request = False
    text: list[tuple[bool, str]] = []
    for number, line in enumerate(lines):
        if number in mail.added or not is_own(line):
            continue
        may_command = number in layout.prose and number not in mail.pasted
        address = _address(slug).match(line) if may_command else None
        if not address:
            text.append((number in layout.quoted, line))
            continue
        match _read_line(line[address.end() :], verbs):
            case NearMiss() as miss:
                near_misses.append(miss)
            case Call(verb) if not verbs.get(verb, True):
                calls.append((verb, []))
            case Call(verb, rest):
                # The first request also gets what stands above it.
                if has_request:
                    text = []
                has_request = True
                if rest:
                    text.append((False, rest))
                calls.append((verb, text))
    if not calls and not near_misses:
        return Reading(plain=_join(text) if _is_for_the_bot(text) else "")
    read = [Call(verb, _join(text)) for verb, text in calls]
    said = [Call(call.verb or REQUEST, call.text) for call in read if call != Call("")]
    # The address alone asks for help, unless it only introduces a command on a later line.
    if read and read[-1] == Call(""):
        said.append(Call(HELP))
    return Reading(tuple(said), tuple(near_misses))


def may_hold_command(body: str, slug: str | None) -> bool:
    """A quick test that is never wrong when it says no."""
    folded = clean_line(body).lower()
    return PREFIX in folded or (slug is not None and f"@{slug.lower()}" in folded)


def mistyped_prefix(plain: str) -> NearMiss | None:
    word = _fold(plain.split(maxsplit=1)[0])
    if word != PREFIX and word.startswith("/") and get_close_matches(word, [PREFIX], cutoff=0.8):
        return NearMiss(word, PREFIX)
    return None


@cache
def _address(slug: str | None) -> re.Pattern[str]:
    names = [PREFIX, *([f"@{slug}[bot]", f"@{slug}"] if slug else [])]
    name = "|".join(f"[{INVISIBLE}]*".join(map(re.escape, name)) for name in names)
    return re.compile(
        rf"(?:{_GAP}*+(?:{name})(?:[:,\uff0c\uff1a]|[.;!?\u2026]*+(?={_GAP}|$))){{1,2}}{_GAP}*+"
        rf"(?:[-:,\u2013\u2014](?:{_GAP}++|$))?",
        re.IGNORECASE,
    )


def _read_line(rest: str, verbs: Mapping[str, bool]) -> Call | NearMiss:
    """What follows the address. A request that names no verb has the verb ``."""
    whole = _fold(rest)
    if whole in verbs:
        return Call(whole)
    bare_verbs = [verb for verb, takes_text in verbs.items() if not takes_text]
    if len(rest) <= _LONGEST_VERB_LINE and (seen := _as_seen(rest)) in bare_verbs:
        return Call(seen)
    if _AUXILIARY.match(rest):
        return Call("", rest)
    if (first := _FIRST_WORD.match(rest)) and verbs.get(verb := _fold(first[1])):
        return Call(verb, rest[first.end() :])
    word = whole.lstrip("-\u2013\u2014")
    if word.isalpha() and (close := get_close_matches(word, bare_verbs, 1, _LIKENESS)):
        return NearMiss(f"{PREFIX} {whole}", f"{PREFIX} {close[0]}")
    return Call("", rest if whole else "")


def _as_seen(line: str) -> str:
    return _fold(_EMOJI.sub("", clean(line)))


def _fold(text: str) -> str:
    return clean_line(text).strip(_PUNCTUATION).casefold()


def _join(lines: Iterable[tuple[bool, str]]) -> str:
    """As typed, except for quotes: they are other people's words, and may hide some."""
    parts = []
    for quoted, run in groupby(lines, key=lambda line: line[0]):
        part = "\n".join(line for _, line in run)
        parts.append(clean(part) if quoted else part)
    text = "\n".join(parts).rstrip()
    blank = len(_LEADING_GAP.findall(text)[0])
    return text[text.rfind("\n", 0, blank) + 1 :] if blank < len(text) else ""


def _is_for_the_bot(lines: Iterable[tuple[bool, str]]) -> bool:
    """Whether the writer said anything besides quotes, and not to someone else."""
    visible = clean("\n".join(line for quoted, line in lines if not quoted)).lstrip()
    return bool(visible) and not visible.startswith("@")
