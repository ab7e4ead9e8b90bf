"""Markdown that anyone may have written, as HTML that loads nothing and runs nothing."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.renderer import RendererHTML
from markdown_it.token import Token
from markupsafe import Markup, escape

LONGEST = 32_000
"""A longer text is shown as it was typed: parsing it would hold up the whole service."""
_SAFE_LINK = re.compile(r"https?://[^/\s]|mailto:", re.IGNORECASE)
_LINK = '<a href="{}" target="_blank" rel="noopener noreferrer">'


class _Parser(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        return bool(_SAFE_LINK.match(url))


class _Renderer(RendererHTML):
    def link_open(self, tokens: Sequence[Token], idx: int, *_: Any) -> str:
        return _LINK.format(escape(tokens[idx].attrs["href"]))

    def image(self, tokens: Sequence[Token], idx: int, options: Any, env: Any) -> str:
        """As a link. To load it would tell its server that, and when, the text was read."""
        label = escape(f"Image: {tokens[idx].content}".removesuffix(": "))
        return f"{_LINK.format(escape(tokens[idx].attrs['src']))}{label}</a>"

    def fence(self, tokens: Sequence[Token], idx: int, options: Any, env: Any) -> str:
        return f"<pre><code>{escape(tokens[idx].content)}</code></pre>\n"

    def renderToken(self, tokens: Sequence[Token], idx: int, options: Any, env: Any) -> str:
        token = tokens[idx]
        if token.type in ("heading_open", "heading_close"):
            # A text's headings are no part of the page's outline.
            return '<p class="heading">' if token.nesting > 0 else "</p>\n"
        if align := token.attrs.pop("style", None):
            token.attrs["class"] = str(align).removeprefix("text-align:")
        return super().renderToken(tokens, idx, options, env)


_PARSER = _Parser("js-default", {"breaks": True}, renderer_cls=_Renderer)


def markdown(text: str) -> Markup:
    if len(text) > LONGEST:
        return Markup('<div class="prose verbatim">{}</div>').format(text)
    return _rendered(text)


@lru_cache(maxsize=256)
def _rendered(text: str) -> Markup:
    return Markup(f'<div class="prose">{_PARSER.render(text)}</div>')
