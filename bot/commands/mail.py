"""Finds what a mail program added to a reply: the old mail and a signature.

Each rule wants evidence that only a mail program leaves, because an ordinary comment that says
"On Monday, Ann wrote:" must lose nothing.
"""

import re
from dataclasses import dataclass

from crewline.bot.commands.layout import Layout

_LONGEST_HEADER = 300
_ATTRIBUTION = re.compile(
    r"[-\s]*(on|am|le|el|il|em|op|den)\s.*\s"
    r"(wrote|a écrit|escribió|ha scritto|escreveu|(schrieb|schreef|skrev)\s.*)\s?(:|:?\s*--+)"
    # In any language: a time, and an address as GitHub masks it in a mail.
    r"|(?=.*\d:\d\d).*\*{3}@\*{3}\.\*{3}.*[:\uff1a]",
    re.IGNORECASE,
)
_MACHINE_MADE = re.compile(r"^--|\d:\d\d|\S@\S|\[bot\]|\bcrew", re.IGNORECASE)
_DIVIDER = re.compile(r"-{2,} ?(original message|reply message|replied message) ?-{2,}", re.I)
_FOOTER = "Reply to this email directly, view it on GitHub"
_FROM = re.compile(r"\**(from|von|de):.*(@|\[bot\])", re.IGNORECASE)
_HEADER = re.compile(r"\**(sent|date|to|gesendet|envoyé|enviado) ?:", re.IGNORECASE)
_SIGNATURE = re.compile(
    r"(sent (from|with|via) (my )?(iphone|ipad|android|phone|mobile|samsung|galaxy|pixel|huawei"
    r"|blackberry|outlook|gmail|yahoo mail|mail for|proton ?mail)( [\w-]+){0,3}\.?"
    r"|get outlook for (ios|android)|von meinem \w+ gesendet|envoyé de mon \w+|enviado desde mi \w+"
    r")( ?<http\S+>)?",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Mail:
    added: frozenset[int]
    """The numbers of the lines that the mail program added."""
    pasted: frozenset[int] = frozenset()
    """Those of a mail that the writer shows on purpose. It is text, and holds no commands."""


def find_mail(lines: list[str], layout: Layout) -> Mail:
    words = [" ".join(line.split()) for line in lines]
    start = end = len(lines)
    for number in sorted(layout.prose):
        if length := _header_length(words, number):
            start, end = number, _end_of_old_mail(words, layout, number + length)
            break
    else:
        # Apple Mail puts its attribution inside the quote.
        for number in sorted(layout.quoted):
            if _is_attribution(words[number].lstrip("> ")):
                start, end = number, _end_of_old_mail(words, layout, number)
                break
    written = [
        number for number in range(start) if words[number].strip("_-—") or lines[number] == "-- "
    ]
    if start < end and written and words[written[-1]].endswith(":"):
        return Mail(frozenset(), frozenset(range(start, end)))
    if start < end and written:
        start = written[-1] + 1
    for number in reversed(written[-6:]):
        signed = number == written[-1] and _SIGNATURE.fullmatch(words[number][:_LONGEST_HEADER])
        if number in layout.prose and (signed or lines[number] == "-- "):
            start = number
    return Mail(frozenset(range(start, end)))


def _header_length(words: list[str], number: int) -> int:
    line, following = words[number], "".join(words[number + 1 : number + 2])
    if len(line) > _LONGEST_HEADER:
        return 0
    if _is_attribution(line) or _DIVIDER.fullmatch(line) or line.startswith(_FOOTER):
        return 1
    if _FROM.match(line) and _HEADER.match(following):
        return 1
    # Gmail wraps a long attribution.
    return 2 if not _is_attribution(following) and _is_attribution(f"{line} {following}") else 0


def _is_attribution(line: str) -> bool:
    return bool(
        len(line) <= _LONGEST_HEADER and _ATTRIBUTION.fullmatch(line) and _MACHINE_MADE.search(line)
    )


def _end_of_old_mail(words: list[str], layout: Layout, start: int) -> int:
    """A quoted mail ends with its `>` marks, and the answer may follow. Any other never ends."""
    rest = [number for number in range(start, len(words)) if words[number]]
    if rest and rest[0] in layout.quoted:
        return next((number for number in rest if number not in layout.quoted), len(words))
    return len(words)
