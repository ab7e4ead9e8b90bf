"""A verb's form, such as `deny [n] [why]`, and whether a line has it. No I/O.

`<slot>` is needed and `[slot]` is not. `n` is a number, `a|b` is one of those words, and a slot
with known names is one of them. Any other slot is text, and comes last. `[on <slot>]` may be typed
without its `on`, a `target` may go on with `/model`, `agents` is a list with commas, and
`targets` is a list with spaces, commas, `and` or `vs`.
"""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from functools import partial

from crewline.bot.briefing.cleaner import INVISIBLE, clean_line

NUMBER = "n"
ACTION = "action"
"""The slot of a form's `a|b`."""
TARGET = "target"
TARGETS = "targets"
LIST = "agents"
LIKENESS = 0.75  # Two swapped letters in a word of four. `start` and `status` score 0.73.
WORD = re.compile(rf"(\S+)[\s{INVISIBLE}]*")

_PUNCTUATION = ".,:;!?\u2026\u3002\uff01\uff0c\uff1a\uff1f\"'`*\u2018\u2019\u201c\u201d "
_DASH = re.compile(r"[-:,\u2013\u2014](?:\s+|$)")
_BETWEEN = ("and", "vs", "versus", "&", "+", "")
_JOINED = re.compile(r"^([^\s,]+,)(?=\S)")
_LONGEST_LIST = 20
_NUMBER = re.compile(r"[0-9]{1,9}")
_MODEL = re.compile(r"[\w./:@\[\]-]{1,200}")
_TOKEN = re.compile(r"\[(\w+) <(\w+)>\]|\S+")
_NAME = re.compile(r"[\w.-]{1,100}")


@dataclass(frozen=True)
class Slot:
    name: str
    needed: bool
    names: Collection[str] | None
    lead_in: str | None = None

    @property
    def is_text(self) -> bool:
        return self.names is None and self.name != NUMBER


@dataclass(frozen=True)
class Fit:
    args: dict[str, str]
    text: str
    typed: tuple[str, ...]
    """The word that was typed for each of `args`."""
    exact: bool


@dataclass(frozen=True)
class Form:
    pattern: str
    names: Mapping[str, Collection[str]] = field(default_factory=dict)
    expected: bool = True
    """If not, text straight after the verb makes the line a request."""

    @property
    def slots(self) -> list[Slot]:
        slots = []
        for found in list(_TOKEN.finditer(self.pattern))[1:]:
            token = found[0]
            name, needed = found[2] or token.strip("<>[]"), not token.startswith("[")
            if "|" in name or name == token:
                slots.append(Slot(ACTION, needed, name.split("|")))
            else:
                slots.append(Slot(name, needed, self.names.get(name), found[1]))
        return slots

    @property
    def text_slot(self) -> Slot | None:
        return next((slot for slot in self.slots if slot.is_text), None)

    def lacks(self, args: Collection[str], text: str) -> bool:
        return any(
            slot.needed and not (text if slot.is_text else slot.name in args) for slot in self.slots
        )

    def fit(self, rest: str) -> Fit | None:
        """`rest` follows the verb. Text may still come on later lines, so it can be missing."""
        args: dict[str, str] = {}
        typed = []
        worded = [slot for slot in self.slots if not slot.is_text]
        for slot in worded:
            # The action that must follow proves the verb, so an unknown name is an error.
            any_name = slot is not worded[-1] and worded[-1].name == ACTION and worded[-1].needed
            take = _take_targets if slot.name == TARGETS else partial(_take, any_name=any_name)
            if taken := take(slot, rest):
                word, args[slot.name], rest = taken
                typed.append(word)
            elif slot.needed:
                return None
        if self.text_slot is None:
            if fold(rest):
                return None
            rest = ""
        elif rest and not args and not self.expected:
            return None
        elif args and (dash := _DASH.match(rest)):
            rest = rest[dash.end() :]
        return Fit(args, rest, tuple(typed), typed == [arg.casefold() for arg in args.values()])


def fold(text: str) -> str:
    return clean_line(text).strip(_PUNCTUATION).casefold()


def closest(word: str, names: Collection[str]) -> str | None:
    folded = {name.casefold(): name for name in names}
    close = get_close_matches(word, folded, 1, LIKENESS) if _NAME.fullmatch(word) else []
    return folded[close[0]] if close else None


def _take(slot: Slot, rest: str, *, any_name: bool) -> tuple[str, str, str] | None:
    """What was typed for the slot, what that stands for, and what is left of the line."""
    first = WORD.match(rest)
    if first and fold(first[1]) == slot.lead_in:
        first = WORD.match(rest, first.end())
    if not first:
        return None
    name, model = first[1], ""
    if slot.name == TARGET and "/" in name:
        name, _, model = name.partition("/")
        if not _MODEL.fullmatch(model := model.strip(_PUNCTUATION)):
            return None
        model = f"/{model}"
    word = _bare(name)
    if not (value := _value(slot, word) or (word if any_name and _NAME.fullmatch(word) else None)):
        return None
    while slot.name == LIST and first[1].endswith(",") and (more := WORD.match(rest, first.end())):
        another = _value(slot, _bare(more[1]))
        if not another or another.casefold() != _bare(more[1]) or another in value.split(", "):
            break
        first, word, value = more, f"{word}, {another.casefold()}", f"{value}, {another}"
    return word + model.casefold(), value + model, rest[first.end() :]


def _take_targets(slot: Slot, rest: str) -> tuple[str, str, str] | None:
    """As `_take`, with spaces between them. A colon after one ends the list."""
    names, one = slot.names or (), Slot(TARGET, True, slot.names)
    typed: list[str] = []
    meant: list[str] = []
    ahead = rest
    while len(typed) < _LONGEST_LIST and (word := WORD.match(ahead := _JOINED.sub(r"\1 ", ahead))):
        after, name = ahead[word.end() :], _bare(word[1].partition("/")[0])
        if typed and fold(word[1]) in _BETWEEN and word[1] != ":":
            ahead = after
            continue
        known = _target_like(name, names, is_needed=len(typed) < 2)
        if not (known or typed) and _NAME.fullmatch(name):
            # A real target in second place proves the verb, so the unknown first is an error.
            second = WORD.match(after)
            known = name if second and _bare(second[1].partition("/")[0]) in names else None
        taken = known and _take(replace(one, names=[name]), ahead, any_name=False)
        if not (known and taken):
            break
        typed.append(taken[0])
        meant.append(known + taken[1][len(name) :])
        rest = ahead = after
        if word[1].endswith(":"):
            break
    return (" ".join(typed), " ".join(meant), rest) if typed else None


def _target_like(word: str, names: Collection[str], *, is_needed: bool) -> str | None:
    """Where the request may begin, `code` and `pin` are its words, and no slips of the finger."""
    if word in names:
        return word
    if begun := [name for name in names if name.startswith(f"{word}-")]:
        return begun[0]
    close = closest(word, names)
    is_slip = close and len(word) > 4 and word[:2] == close[:2] and not close.startswith(word)
    return close if is_needed or is_slip else None


def _bare(word: str) -> str:
    return fold(word).lstrip("#@")


def _value(slot: Slot, word: str) -> str | None:
    if slot.names is None:
        return word if _NUMBER.fullmatch(word) else None
    return closest(word, slot.names)
