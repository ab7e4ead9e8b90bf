"""Reads a comment into calls. No I/O."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import cache
from itertools import groupby

from crewline.bot.briefing.cleaner import INVISIBLE, clean, clean_line
from crewline.bot.commands.forms import NUMBER, WORD, Fit, Form, closest, fold
from crewline.bot.commands.layout import lay_out
from crewline.bot.commands.mail import find_mail

PREFIX = "/crew"
REQUEST = "do"
HELP = "help"

_GAP = rf"[\s{INVISIBLE}]"
_LEADING_GAP = re.compile(f"{_GAP}*")
_LEADING_INVISIBLE = re.compile(f"^[{INVISIBLE}]+")
_EMOJI = re.compile("[\u2600-\u27bf\U0001f000-\U0001faff]")
# Here `do` belongs to the sentence, which would say something else without it.
_AUXILIARY = re.compile(
    r"do\s+(?:not|nothing|i|we|you|they|as|so|away)(?![\w/.-]?\w)", re.IGNORECASE
)
_LONGEST_VERB_LINE = 500
_WORK = ("request", "message")
"""The text slots that also get what stands above the command."""


@dataclass(frozen=True)
class Call:
    verb: str
    text: str = ""
    args: Mapping[str, str] = field(default_factory=dict)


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
    verbs: Mapping[str, Form],
    slug: str | None = None,
    is_own: Callable[[str], bool] = lambda line: True,
) -> Reading:
    """Lines that fail `is_own` are left out."""
    # A byte order mark must not stop a line from opening a fence or a quote.
    lines = [_LEADING_INVISIBLE.sub("", line) for line in re.split(r"\r\n?|\n", body)]
    layout = lay_out(lines)
    mail = find_mail(lines, layout)
    calls: list[tuple[Call, list[tuple[bool, str]]]] = []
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
                if miss.typed.endswith("\u2026"):
                    text = []
            case Call() as call:
                if not (slot := verbs[call.verb or REQUEST].text_slot):
                    calls.append((call, []))
                    continue
                # The first request also gets what stands above it.
                if has_request or slot.name not in _WORK:
                    text = []
                has_request = True
                if call.text:
                    text.append((False, call.text))
                calls.append((call, text))
    if not calls and not near_misses:
        return Reading(plain=_join(text) if _is_for_the_bot(text) else "")
    read = [Call(call.verb, _join(text), call.args) for call, text in calls]
    said = [Call(call.verb or REQUEST, call.text, call.args) for call in read if call != Call("")]
    # The address alone asks for help, unless it only introduces a command on a later line.
    if read and read[-1] == Call(""):
        said.append(Call(HELP))
    return Reading(tuple(said), tuple(near_misses))


def verbs_begun(body: str, verbs: Collection[str], slug: str | None) -> set[str]:
    """The verbs that lines may begin with. Only their names need looking up."""
    addresses = filter(None, map(_address(slug).match, body.splitlines()))
    words = (WORD.match(address.string, address.end()) for address in addresses)
    typed = list(dict.fromkeys(fold(word[1][:_LONGEST_VERB_LINE]) for word in words if word))
    if len(typed) > len(verbs):
        return set(verbs)
    return {verb for word in typed if (verb := closest(word, verbs))}


def may_hold_command(body: str, slug: str | None) -> bool:
    """A quick test that is never wrong when it says no."""
    folded = clean_line(body).lower()
    return PREFIX in folded or (slug is not None and f"@{slug.lower()}" in folded)


def mistyped_prefix(plain: str) -> NearMiss | None:
    word = fold(plain.split(maxsplit=1)[0])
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


def _read_line(rest: str, verbs: Mapping[str, Form]) -> Call | NearMiss:
    """What follows the address. A request that names no verb has the verb ``."""
    whole = fold(rest)
    if whole in verbs:
        return Call(whole)
    if _AUXILIARY.match(rest):
        return Call("", rest)
    if read := _read_form(rest, verbs):
        return read
    if len(rest) <= _LONGEST_VERB_LINE:
        # An emoji or a hidden hint is no argument.
        read = _read_form(_EMOJI.sub("", clean(rest)).strip(), verbs)
        if isinstance(read, Call) and not read.text and not verbs[read.verb].lacks(read.args, ""):
            return read
        if miss := _mistyped_verb(rest, verbs):
            return miss
    return Call("", rest if whole else "")


def _read_form(line: str, verbs: Mapping[str, Form]) -> Call | NearMiss | None:
    first = WORD.match(line)
    if not first or (verb := fold(first[1])) not in verbs:
        return None
    if not (fit := verbs[verb].fit(line[first.end() :])):
        return None
    return Call(verb, fit.text, fit.args) if fit.exact else _near_miss(verb, verb, fit)


def _mistyped_verb(line: str, verbs: Mapping[str, Form]) -> NearMiss | None:
    """Text proves nothing, so a line with some needs an argument that really exists."""
    if not (first := WORD.match(line)):
        return None
    typed, rest = fold(first[1]), line[first.end() :]
    fits = {
        verb: fit
        for verb, form in verbs.items()
        if (fit := form.fit(rest)) and fit.exact and not form.lacks(fit.args, fit.text)
        if not fit.text or set(fit.args) - {NUMBER}
    }
    word = typed.lstrip("-\u2013\u2014")
    verb = closest(word, fits) if word.isalpha() else None
    return _near_miss(typed, verb, fits[verb]) if verb else None


def _near_miss(typed: str, verb: str, fit: Fit) -> NearMiss:
    more = ["\u2026"] if fit.text else []
    return NearMiss(
        " ".join([PREFIX, typed, *fit.typed, *more]),
        " ".join([PREFIX, verb, *fit.args.values(), *more]),
    )


def _join(lines: Iterable[tuple[bool, str]]) -> str:
    """As typed, except for quotes: they are other people's words, and may hide some."""
    parts = []
    for quoted, run in groupby(lines, key=lambda line: line[0]):
        part = "\n".join(line for _, line in run)
        parts.append(clean(part) if quoted else part)
    text = "\n".join(parts).rstrip()
    blank = next(_LEADING_GAP.finditer(text)).end()
    return text[text.rfind("\n", 0, blank) + 1 :] if blank < len(text) else ""


def _is_for_the_bot(lines: Iterable[tuple[bool, str]]) -> bool:
    """Whether the writer said anything besides quotes, and not to someone else."""
    visible = clean("\n".join(line for quoted, line in lines if not quoted)).lstrip()
    return bool(visible) and not visible.startswith("@")
