"""Rewrites Markdown so that it looks the same on GitHub but does nothing there.

Code is kept as it is. Prose loses whatever acts (mentions, closing keywords, boxes, images, HTML)
and whatever could make GitHub disagree with markdown-it on where the code is.
"""

import html
import re
from collections.abc import Callable, Iterator

from crewline.bot.publish.structure import Document, TooTangled, code_spans, fenced

BREAK = "\u200b"
"""Invisible, and enough to keep GitHub from seeing a name or a keyword."""

_PROSE = re.compile(
    r"""
    (?P<keep>
        \\[\\&]
      | <https?://[^\s<>`@|&\[\]\\]++>
      | (?<=[a-z0-9])@[a-z0-9][\w.-]*+(?!@)                  # an address or a version
      | ^\[[\w\ .-]++\]:(?=\ https?://[^\s`<]++$)            # a plain link definition
    )
    | (?P<url>https?://[^\s<>`\[\]\\!~&]++)
    | (?P<tag>(?<=[^\s>*+.)-])<br\ ?/?> | (?<=[^\s>*+.)-]\ )<br\ ?/?>
        | <(?P<name>kbd|sub|sup|b|i)>[\w\ +-]{1,40}</(?P=name)>)
    | (?P<mention>@(?!\u200b|\s))
    | (?P<keyword>(?<![a-z])(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?)
        (?=(?>(?:&nbsp;|[^\w\#]|_)*)(?:\#\d|gh-\d|https?://|[\w.-]{1,40}/[\w.-]{1,100}\#\d)))
    | (?P<entity>&\#?\w{1,32};)
    | (?P<image>!\[(?=[^\[\]]*+\]\()\]?)
    | (?P<bang>!(?=\[))
    | (?P<link>\](?=\()(?!\((?>(?:[^\s()\\]++|\([^\s()\\]*+\))*)(?:\ "[^"\\\n]*+")?\)) | \](?=:))
    | (?P<literal>\\?[<`] | (?<=~~)~)
    """,
    re.VERBOSE | re.IGNORECASE | re.MULTILINE,
)
_BOX = re.compile(r"^((?>(?:[ \t>]|[-+*]\s|\d{1,9}[.)]\s)+))\[([ xX])\](?=\s|$)", re.MULTILINE)
_CELL_BORDER = re.compile(r"(\n|(?<!\\)\|)")
# On GitHub, HTML, a footnote or a fence at a line's start ends a paragraph and its code spans.
_INTERRUPTION = re.compile(r"(\n)(?=[ \t>]*+(?:<|\[\^|```))")
_TABLE_RULE = re.compile(r"^[ \t>|:]*+-[ \t|:-]*+$", re.MULTILINE)
_FOLD = re.compile(r"<details(?: open)?>(?:\s*<summary>[\w ,.:()'-]*</summary>)?|</details>")
_ENTITIES = {"<": "&lt;", "`": "&#96;", "~": "&#126;"}
_HARMLESS = {*_ENTITIES, *">&\"'|"}

_REWRITES: dict[str | None, Callable[[str], str]] = {
    "keep": str,
    "url": lambda url: url.replace("@", "%40"),
    "tag": str,
    "mention": lambda at: at + BREAK,
    "keyword": lambda word: word[0] + BREAK + word[1:],
    "entity": lambda entity: "&amp;" + entity[1:] if _disguises(entity) else entity,
    "image": lambda start: "🖼️ [image]" if start.endswith("]") else "🖼️ [",
    "bang": lambda bang: bang + BREAK,
    "link": lambda bracket: bracket + "\\",
    "literal": lambda mark: _ENTITIES[mark[-1]],
}


def defuse(text: str) -> str:
    """Make whole blocks inert. What follows the result, after a blank line, stands on its own."""
    try:
        return "\n".join(_blocks(Document(text)))
    except TooTangled:
        return fenced(text)


def defuse_line(text: str) -> str:
    """Make one line inert, for use inside a sentence."""
    return _inline(text)


def _blocks(document: Document) -> Iterator[str]:
    lines, done = document.lines, 0
    folds = _balanced_folds(document)
    for token, start, end in document.blocks("fence", "code_block", "inline", "table_open"):
        if start < done:
            continue
        # Right under other text, parsers differ on whether an indented line is code.
        if token.type == "code_block" and start and lines[start - 1].strip(" \t>"):
            continue
        if start > done:
            yield _prose(_without_boxes("\n".join(lines[done:start])))
        source, done = "\n".join(lines[start:end]), end
        if token.type == "fence":
            if len(token.markup) > 255:  # GitHub would let a shorter fence close it.
                raise TooTangled
            yield source
            content_lines = len(token.content.removesuffix("\n").split("\n")) * bool(token.content)
            if token.level == 0 and content_lines == end - start - 1:
                yield token.markup
        elif token.type == "code_block" or start in folds:
            yield source
        else:
            borders = _CELL_BORDER if _TABLE_RULE.search(source) else _INTERRUPTION
            *cells, last = map(_inline, borders.split(_without_boxes(source)))
            yield "".join([*map(_with_link_ended, cells), last])
    if done < len(lines):
        yield _prose(_without_boxes("\n".join(lines[done:])))


def _balanced_folds(document: Document) -> set[int]:
    """The first lines of `<details>` tags that stand alone and are closed again."""
    balanced: set[int] = set()
    opened: list[int] = []
    for token, start, end in document.blocks("paragraph_open"):
        source = "\n".join(document.lines[start:end])
        if token.level or any(document.lines[end : end + 1]) or not _FOLD.fullmatch(source):
            continue
        if source != "</details>":
            opened.append(start)
        elif opened:
            balanced |= {opened.pop(), start}
    return balanced


def _inline(text: str) -> str:
    pieces, done = [], 0
    for start, end in code_spans(text):
        pieces += [_with_link_ended(_prose(text[done:start])), text[start:end]]
        done = end
    return "".join([*pieces, _prose(text[done:])])


def _with_link_ended(text: str) -> str:
    """GitHub lets a bare link run on over a backtick, which would turn code into prose."""
    last_word = text.rpartition(" ")[2].rpartition("\n")[2].lower()
    return text + " " if "://" in last_word or "www." in last_word else text


def _prose(text: str) -> str:
    return _PROSE.sub(lambda found: _REWRITES[found.lastgroup](found[0]), text)


def _without_boxes(text: str) -> str:
    return _BOX.sub(lambda box: box[1] + ("☐" if box[2] == " " else "☑"), text)


def _disguises(entity: str) -> bool:
    meaning = html.unescape(entity)
    return meaning != entity and meaning.isascii() and meaning not in _HARMLESS
