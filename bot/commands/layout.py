"""Which lines of a comment are the writer's own words, and not code, quotes or hidden text."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from markdown_it import MarkdownIt

from crewline.bot.deep_markdown import skip_only_what_is_too_deep

# Blocks only: the inline rules are slow on hostile text and do not say where a span lies.
_BLOCKS = MarkdownIt("commonmark").enable("table").disable(["inline", "text_join", "reference"])
_BLOCKS.use(skip_only_what_is_too_deep)
# A heading's lines include its underline, which may be a mail's `--`.
_TEXT_BLOCKS = ("paragraph_open", "heading_open", "tr_open", "html_block")
_ENCLOSING_TAGS = "blockquote|code|details|pre|samp|script|style|textarea|tt"
_MARK = re.compile(rf"\\[\\`<]|`+|<!--|<({_ENCLOSING_TAGS})(?=[\s>])", re.IGNORECASE)
# A tag inside a comment closes nothing.
_TAG = re.compile(rf"<(/?)({_ENCLOSING_TAGS})(?=[\s>])|<!--.*?(?:-->|\Z)", re.I | re.DOTALL)
_TICKS = re.compile("`+")


@dataclass(frozen=True)
class Layout:
    prose: frozenset[int]
    """The numbers of the lines that begin outside code, quotes and HTML comments."""
    quoted: frozenset[int]


def lay_out(lines: list[str]) -> Layout:
    paragraphs: list[range] = []
    quoted: set[int] = set()
    depth = 0
    for token in _BLOCKS.parse("\n".join(lines)):
        if token.tag == "blockquote":
            if token.map and not depth:
                quoted.update(range(*token.map))
            depth += token.nesting
        elif token.type in _TEXT_BLOCKS and token.map and not depth:
            paragraphs.append(range(*token.map))
    return Layout(frozenset(_unenclosed(lines, paragraphs)), frozenset(quoted))


def _unenclosed(lines: list[str], paragraphs: list[range]) -> Iterator[int]:
    spans = _Spans()
    for paragraph in paragraphs:
        text = "\n".join(lines[paragraph.start : paragraph.stop])
        edges = list(spans.edges(text))
        offset = 0
        for number in paragraph:
            if bisect_right(edges, offset) % 2 == 0:
                yield number
            offset += len(lines[number]) + 1


class _Spans:
    """Finds code spans, HTML comments and elements such as `<pre>`, paragraph by paragraph."""

    def __init__(self) -> None:
        self._open = ""
        self._depth = 0

    def edges(self, text: str) -> Iterator[int]:
        """The offsets at which spans open and close, in turn."""
        ticks = defaultdict(list)
        for run in _TICKS.finditer(text):
            ticks[len(run[0])].append(run.end())
        position = 0
        if self._open:
            yield 0
            yield (position := self._close(text, 0))
        while mark := _MARK.search(text, position):
            position = mark.end()
            if mark[0].startswith("<"):
                self._open, self._depth = (mark[1] or mark[0]).lower(), 1
                yield position
                yield (position := self._close(text, position))
            elif mark[0].startswith("`"):
                ends = ticks[len(mark[0])]
                if (closer := bisect_right(ends, position)) < len(ends):
                    yield position
                    yield (position := ends[closer])

    def _close(self, text: str, position: int) -> int:
        if self._open == "<!--":
            if (end := text.find("-->", position)) >= 0:
                self._open = ""
                return end + len("-->")
        else:
            for tag in _TAG.finditer(text, position):
                if tag[2] and tag[2].lower() == self._open:
                    self._depth += -1 if tag[1] else 1
                    if not self._depth:
                        self._open = ""
                        return tag.end()
        return len(text)
