"""Cuts a long comment into parts that GitHub accepts, each sound Markdown by itself."""

from bisect import bisect_right

from crewline.bot.publish import wording
from crewline.bot.publish.defusing import defuse
from crewline.bot.publish.structure import Document, TooTangled, fenced

MAX_BYTES = 65_536
MAX_PARTS = 5

_RESERVED = 536  # For the part's footer and the hidden marker.


def split(text: str, limit: int = MAX_BYTES - _RESERVED) -> list[str]:
    """At most `MAX_PARTS` parts of `limit` bytes and a footer. The last says if text is missing."""
    parts: list[str] = []
    while text.strip() and len(parts) < MAX_PARTS:
        part, text = _take(text, limit)
        parts.append(part)
    if len(parts) < 2:
        return parts or [text]
    footers = [wording.part(number, len(parts)) for number in range(1, len(parts) + 1)]
    if text.strip():
        footers[-1] = wording.cut_short(MAX_PARTS)
    return [f"{part}\n\n{footer}" for part, footer in zip(parts, footers, strict=True)]


def abridged(text: str) -> str:
    """For a text that cannot go on in a second part."""
    first, rest = _take(text, MAX_BYTES - _RESERVED)
    return f"{first}\n\n*The rest is too long for GitHub.*" if rest.strip() else first


def _take(text: str, limit: int) -> tuple[str, str]:
    if len(text.encode()) <= limit:
        return text, ""
    try:
        document = Document(text)
    except TooTangled:
        return _take(fenced(text), limit)
    room = len(text.encode()[:limit].decode(errors="ignore"))
    while True:
        cut = _best_cut(text, document, room)
        line = bisect_right(document.offsets, cut) - 1
        block = max(
            (
                document.offsets[start]
                for token, start, _ in document.blocks()
                if token.level == 0 and start <= line
            ),
            default=0,
        )
        if block == cut:
            return text[:cut].rstrip("\n"), text[cut:]
        # What was code may be prose once its block is cut, so both halves are defused again.
        head = text[:block] + defuse(text[block:cut].rstrip("\n"))
        if len(head.encode()) <= limit:
            return head, _rest(text, document, cut, line)
        room = room * 9 // 10


def _best_cut(text: str, document: Document, room: int) -> int:
    """The outermost block boundary in the second half of `room`, or a line's or word's end."""
    boundaries = [
        (-token.level, document.offsets[start])
        for token, start, _ in document.blocks()
        if room // 2 < document.offsets[start] <= room
    ]
    if boundaries:
        return max(boundaries)[1]
    return text.rfind("\n", room // 2, room) + 1 or text.rfind(" ", room // 2, room) + 1 or room


def _rest(text: str, document: Document, cut: int, line: int) -> str:
    """The text after `cut`, with the fence or the table's head that it needs."""
    offsets = document.offsets
    for token, start, end in document.blocks("fence", "table_open"):
        if not start < line < end:
            continue
        if token.type == "fence":
            code = token.content.removesuffix("\n").split("\n")[line - start - 1 :]
            if code and cut > offsets[line]:
                uncut = offsets[line + 1] - 1 - cut
                code[0] = code[0][-uncut:] if uncut else ""
            language = token.info.strip() if token.info.strip().isalnum() else ""
            reopened = fenced("\n".join(code), language[:30]) if code else ""
            return f"{reopened}\n{defuse(text[offsets[end] :])}"
        if line > start + 1 and offsets[start + 2] - offsets[start] < cut // 4:
            return defuse(text[offsets[start] : offsets[start + 2]] + text[cut:])
    return defuse(text[cut:])
