"""Where the blocks and the code of a Markdown text are, as markdown-it reads it."""

import re
from collections.abc import Iterator
from itertools import accumulate
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, table
from markdown_it.rules_inline import StateInline, backtick
from markdown_it.token import Token

# HTML and link definitions are read as text, because that is what the filter turns them into.
_PARSER = MarkdownIt("commonmark", {"html": False}).enable("table").disable("reference")

_MAX_STEPS = 1_500_000
_STEPS_PER_TOKEN = 10
_LONGEST_SPAN_MARKER = 80  # GitHub's parser takes a longer run of backticks for text.
_OTHER_BLOCK = re.compile(r">|```|~~~|(?:[-+*]|\d{1,9}[.)]|#{1,6})\s")
_ESCAPE_OR_BACKTICKS = re.compile(r"\\.|`+")


def _table(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    """markdown-it tries a table before any other block, and GitHub tries it last."""
    start = state.bMarks[line] + state.tShift[line]
    return not _OTHER_BLOCK.match(state.src, start) and table(state, line, end, silent)


_PARSER.block.ruler.at("table", _table, {"alt": ["paragraph"]})


class TooTangled(Exception):
    """The text would take too long to read, or GitHub would read it in another way."""


class Document:
    """The block tokens of a text whose lines end in LF."""

    def __init__(self, text: str) -> None:
        self.lines = text.split("\n")
        self.offsets = [0, *accumulate(len(line) + 1 for line in self.lines)]
        self.tokens: list[Token] = _Metered([])
        state = StateBlock(text, _PARSER, {}, self.tokens)
        state.eMarks = _Metered(state.eMarks)
        _PARSER.block.tokenize(state, 0, state.lineMax)
        self._check_quotes()

    def _check_quotes(self) -> None:
        """markdown-it lets a `>` go on with a quote however far it is indented. GitHub does not."""
        depth = 0
        for token in self.tokens:
            depth += token.nesting if token.tag == "blockquote" else 0
            if token.type == "blockquote_open" and token.map:
                first, *others = (
                    line.expandtabs(4).split(">", depth)[:-1]
                    for line in self.lines[token.map[0] : token.map[1]]
                )
                allowed = max(3, len(first[-1]))
                gaps = (each[-1] for each in others if len(each) == depth)
                if any(gap.isspace() and len(gap) > allowed for gap in gaps):
                    raise TooTangled

    def blocks(self, *types: str) -> Iterator[tuple[Token, int, int]]:
        """Tokens of these types (or of any), each with its first line and the one after it."""
        for token in self.tokens:
            if token.map and (not types or token.type in types):
                yield token, token.map[0], token.map[1]


class _Metered(list[Any]):
    """Counts the parser's steps: lazy quote lines and sparse tables cost it quadratic time."""

    steps = 0

    def __getitem__(self, index: Any) -> Any:
        self.steps += 1
        if self.steps > _MAX_STEPS:
            raise TooTangled
        return super().__getitem__(index)

    def append(self, item: Any) -> None:
        if len(self) * _STEPS_PER_TOKEN > _MAX_STEPS:
            raise TooTangled
        super().append(item)


def code_spans(text: str) -> Iterator[tuple[int, int]]:
    """The start and end of each code span in one paragraph or table cell."""
    if "`" not in text:
        return
    state = StateInline(text, _PARSER, {}, [])
    while found := _ESCAPE_OR_BACKTICKS.search(text, state.pos):
        state.pos = found.end()
        if found[0][0] == "`" and len(found[0]) <= _LONGEST_SPAN_MARKER:
            state.pos = found.start()
            backtick(state, silent=True)
            if state.pos > found.end():
                yield found.start(), state.pos


def fenced(code: str, language: str = "") -> str:
    """A code block that nothing in `code` can close."""
    ticks, tildes = (
        max((len(run) for run in re.findall(f"{mark}{{3,}}", code)), default=2) for mark in "`~"
    )
    if min(ticks, tildes) > _LONGEST_SPAN_MARKER:  # GitHub's parser also caps a fence's length.
        return fenced(re.sub(r"`{40}", "\\g<0>\u200b", code), language)
    fence = "`" * (ticks + 1) if ticks <= _LONGEST_SPAN_MARKER else "~" * (tildes + 1)
    return f"{fence}{language}\n{code}\n{fence}"
