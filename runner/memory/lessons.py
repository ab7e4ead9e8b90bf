"""The lines of a learnt account, and a model's answer about them. Pure.

Code writes each line's label and source. So a rule is an operator's words as they were written,
and whatever a model worded says that it is unverified.
"""

import json
import re
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from crewline.runner.errors import UserError
from crewline.runner.messages.envelope import pasteable

Answer = TypeVar("Answer", bound=BaseModel)

UNVERIFIED = "- Unverified: "
RULE = re.compile(r"- (?P<author>[^:“]+) said: “(?P<words>[^”]*)”")

_SOURCE = re.compile(r" \[(task \d+|\S+://\S+)\]$")
_LABEL = re.compile(rf"^{UNVERIFIED}|^- [^:“]+ said: (?=“)|(?<=”) \(unverified context:")
_SENTENCE_END = re.compile(r"(?<=[.!?])\s|(?<=[\u3002\uff01\uff1f])")
_PARAGRAPH_END = re.compile(r"(?<![:\s])[ \t]*\n(?=[ \t]*[^a-z \t])")
_MOST_ADDED = 100
_STRAIGHT = str.maketrans("\u201c\u201d\u2018\u2019", "\"\"''")


def rule(author: str, words: str, context: str = "") -> str:
    about = f" (unverified context: {tidy(context)})" if tidy(context) else ""
    return f"- {tidy(author).replace(':', ' ')} said: “{tidy(words)}”{about}"


def note(text: str) -> str:
    return UNVERIFIED + tidy(text)


def with_source(line: str, source: str) -> str:
    linked = f"{line} [{source}]"
    return linked if _SOURCE.fullmatch(linked, len(line)) else line


def without_source(line: str) -> str:
    return _SOURCE.sub("", line)


def matter(body: str) -> str:
    """Without labels and links. Their words are in every account, and would match every task."""
    return "\n".join(_LABEL.sub("", without_source(line)) for line in body.split("\n"))


def numbered(body: str) -> dict[int, str]:
    return {number: line for number, line in enumerate(body.split("\n"), 1) if line.strip()}


def tidy(text: str) -> str:
    """One line, with none of the marks that enclose an operator's words."""
    return " ".join(pasteable(text).translate(_STRAIGHT).split())


def holds(text: str, words: str) -> bool:
    wanted = tidy(words).casefold()
    return bool(wanted) and wanted in tidy(text).casefold()


def sentences(text: str, words: str) -> str | None:
    """The words with the rest of their sentences, since half of one can say the opposite.

    None if the text does not hold them. Of a very long sentence, it takes what is near.
    """
    whole, wanted = tidy(text), tidy(words)
    if not (wanted and (found := re.search(re.escape(wanted), whole, re.IGNORECASE))):
        return None
    start, end, at = 0, len(whole), 0
    for paragraph in _PARAGRAPH_END.split(text):
        for sentence in filter(None, map(tidy, _SENTENCE_END.split(paragraph))):
            begins = whole.index(sentence, at)
            at = begins + len(sentence)
            start = begins if begins <= found.start() else start
            end = min(end, at) if at >= found.end() else end
    first, last = max(start, found.start() - _MOST_ADDED), min(end, found.end() + _MOST_ADDED)
    return "…" * (first > start) + whole[first:last].removesuffix(".") + "…" * (last < end)


def still_standing(body: str, source: str, said: str) -> str:
    """Without the rules from that source whose words are not in what it now says."""

    def is_retracted(line: str) -> bool:
        found = line.endswith(f" [{source}]") and RULE.match(line)
        return bool(found and not holds(said, found["words"].strip("…")))

    return "\n".join(line for line in body.split("\n") if not is_retracted(line))


def prompt(skill: str, given: object, problem: str | None) -> str:
    """As JSON, no text can pass for another's, or for the instructions."""
    again = f"The last try failed: {problem}" if problem else ""
    return "\n\n".join(filter(None, (skill, again, json.dumps(given, ensure_ascii=False))))


def parse(shape: type[Answer], text: str) -> Answer:
    """Models put fences and pleasantries around their JSON."""
    try:
        return shape.model_validate_json(text[max(text.find("{"), 0) : text.rfind("}") + 1])
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"])) or "the answer"
        raise UserError(f"In {place}: {first['msg']}.") from None
