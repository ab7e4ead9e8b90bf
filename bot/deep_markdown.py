"""Keeps a deeply nested list from hiding the text after it.

At its limit on nesting, markdown-it drops everything up to the end of the text.
"""

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock

_DEEPEST = 20
"""A quote counts as one level, and a list as two."""


def skip_only_what_is_too_deep(parser: MarkdownIt) -> None:
    parser.options.maxNesting = _DEEPEST + 2
    parser.block.ruler.before(parser.block.ruler.get_all_rules()[0], "too_deep", _skip)


def _skip(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    if state.level < _DEEPEST:
        return False
    line += 1
    while line < end and _goes_on(state, line, end):
        line += 1
    state.line = line
    return True


def _goes_on(state: StateBlock, line: int, end: int) -> bool:
    """By its indent, or as a lazy line of a paragraph."""
    if state.isEmpty(line) or not 0 <= state.sCount[line] < state.blkIndent:
        return True
    endings = state.md.block.ruler.getRules("paragraph")
    return not (state.isEmpty(line - 1) or any(rule(state, line, end, True) for rule in endings))
