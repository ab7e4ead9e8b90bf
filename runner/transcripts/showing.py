"""Entries as they leave the runner: masked, shortened, searched or written as Markdown."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import UTC, datetime

from crewline.runner.transcripts.paging import BUDGET, Conversation
from crewline.runner.transcripts.values import Entry, Transcript, TranscriptHit

Mask = Callable[[str], str]

LONGEST_TEXT = 10_000
_LONGEST_LINE = 200
_LONGEST_SECRET = 8192
_AROUND_A_HIT = 80
_SEARCHED_AT_ONCE = 2000
_NAMES = {"user": "Message", "assistant": "Agent", "tool": "Tool"}


def shown(entry: Entry, mask: Mask, *, whole: bool) -> Entry:
    longest = None if whole else LONGEST_TEXT
    texts = (entry.text, entry.input, entry.output or "", entry.diff)
    text, given, output, diff = (_masked(each, mask, longest) for each in texts)
    return replace(
        entry,
        text=_line(text, mask) if entry.kind == "tool" else text,
        title=_line(entry.title, mask),
        ref=_line(entry.ref, mask),
        input=given,
        output=entry.output and output,
        diff=diff,
        is_cut=not whole and any(len(each) > LONGEST_TEXT for each in texts),
    )


def search(
    conversation: Conversation, query: str, before: int, limit: int, mask: Mask
) -> tuple[list[TranscriptHit], int]:
    """Hits, newest first, and the position before which nothing has been searched."""
    pattern = re.compile(r"\s+".join(map(re.escape, query.split())), re.IGNORECASE)
    hits: list[TranscriptHit] = []
    spent = 0
    while before and spent < 2 * BUDGET:
        stretch = conversation.before(before, _SEARCHED_AT_ONCE)
        for entry in reversed(stretch.entries):
            if len(hits) >= limit and entry.position < hits[-1].position:
                return hits, hits[-1].position
            if hit := _hit(entry, pattern, mask):
                hits.append(hit)
        before, spent = stretch.start, spent + stretch.cost
    return hits, before


def heading(transcript: Transcript) -> str:
    return f"# {transcript.agent}\n\nSession `{transcript.session}` of {transcript.kind}.\n\n"


def markdown(entry: Entry) -> str:
    """Each text is fenced, so that none can pass for a heading or load an image."""
    name = _NAMES.get(entry.kind, entry.kind.capitalize())
    title = " `{}`".format(entry.title.replace("`", "'")) if entry.title else ""
    when = f", {datetime.fromtimestamp(entry.at, UTC):%Y-%m-%d %H:%M:%S} UTC" if entry.at else ""
    head = f"## {name}{title}{' (failed)' if entry.failed else ''}{when}"
    return "\n\n".join([head, *_blocks(entry), ""])


def _blocks(entry: Entry) -> Iterator[str]:
    is_tool = entry.kind == "tool"
    for label, language, text in (
        ("Input:\n" if is_tool else "Context:\n", "text", entry.input),
        ("", "text", "" if is_tool else entry.text),
        ("", "diff", entry.diff),
        ("Output:\n", "text", entry.output),
    ):
        if text:
            fence = "`" * (max(map(len, re.findall("```+", text)), default=2) + 1)
            yield f"{label}{fence}{language}\n{text.rstrip()}\n{fence}"


def _hit(entry: Entry, pattern: re.Pattern[str], mask: Mask) -> TranscriptHit | None:
    for raw in (entry.text, entry.input, entry.diff, entry.output or "", entry.title):
        # The second look keeps a search from spelling a secret out, letter by letter.
        if pattern.search(raw) and (found := pattern.search(text := _masked(raw, mask, None))):
            start, end = found.span()
            lead, trail = text[max(0, start - _AROUND_A_HIT) : start], text[end:][:_AROUND_A_HIT]
            words = (re.sub(r"\s+", " ", each) for each in (lead, found[0], trail))
            return TranscriptHit(
                entry.position, entry.kind, _line(entry.title, mask), entry.at, *words
            )
    return None


def _masked(text: str, mask: Mask, longest: int | None) -> str:
    if longest is None or len(text) <= longest + _LONGEST_SECRET:
        text = mask(text)[:longest] if text else ""
    else:
        # The first cut may halve a secret, which is then not recognised. The second drops it.
        text = mask(text[: longest + _LONGEST_SECRET])[:-_LONGEST_SECRET][:longest]
    return text.encode(errors="replace").decode()


def _line(text: str, mask: Mask) -> str:
    return " ".join(_masked(text, mask, _LONGEST_LINE).split())
