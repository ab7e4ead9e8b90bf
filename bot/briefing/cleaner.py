"""Removes from Markdown what a person who reads it on GitHub does not see.

Two passes, as on GitHub: Markdown first, then the HTML that it lets through. Between them, all
that is not HTML is escaped, so code and plain prose come out as they were typed.
"""

import re
from collections.abc import Iterator, Sequence
from html import escape
from html.parser import HTMLParser

from markdown_it import MarkdownIt
from markdown_it.token import Token

from crewline.bot.deep_markdown import skip_only_what_is_too_deep

INVISIBLE = (
    r"\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\xad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f"
    r"\u200b-\u200f\u202a-\u202e\u2060-\u206f\u3164\ufe00-\ufe0f\ufeff\uffa0\ufff0-\ufffb"
    r"\U0001bca0-\U0001bca3\U0001d173-\U0001d17a\U000e0000-\U000e0fff"
)
"""Controls and Unicode's default-ignorable characters, for use in a character class."""

_INVISIBLE = re.compile(f"[{INVISIBLE}]")
_MAY_HIDE = re.compile(r"[<\[&|]|```|~~~")
_MAY_HIDE_INLINE = re.compile(r"[<\[&]")
_ONLY_MARKERS = re.compile(r"[\s\d>*+=_|:.)-]*")
_FOOTNOTE = re.compile(r"\[\^[^\[\]\s]+\](?=:)")
# Inside an HTML block an image is not rendered. Its alt text is marked there, and cut only after
# the HTML is read: cutting it before could remove a tag or an attribute that hides something.
_IMAGE = re.compile(r"(?<!<)!\[")
_MARKED_ALT = re.compile(r"(?<=!\[)\0[^\]\0]*+(?=\][(\[])")
_LANGUAGE = re.compile(r"\s*([\w+#.-]{0,20})")
_HIDING_STYLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)
_UNSHOWN_TAGS = frozenset({"script", "style", "template", "noscript", "svg", "math", "video", "rp"})
_VOID_TAGS = frozenset({"br", "hr", "img", "input", "link", "meta", "source", "wbr"})


class _Markdown(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        # A link that was refused would stay as text, with its title.
        return True


_MARKDOWN = _Markdown("commonmark").enable("table").disable(["emphasis", "lheading"])
_MARKDOWN.use(skip_only_what_is_too_deep)


def clean(markdown: str) -> str:
    """The visible text, still as Markdown. Links and images keep their address."""
    text = re.sub(r"\r\n?", "\n", markdown)
    if _MAY_HIDE.search(text):
        page = _VisibleText()
        # Never closed: an unfinished comment or tag hides the rest, as it does in a browser.
        page.feed("\n".join(_visible_lines(text)) + "\n")
        text = _MARKED_ALT.sub("", "".join(page.parts))
    return _INVISIBLE.sub("", text).strip("\n").rstrip()


def clean_line(text: str) -> str:
    """For a title or a path, which GitHub shows as plain text."""
    return " ".join(_INVISIBLE.sub("", re.sub(r"\s", " ", text)).split())


def clean_code(text: str) -> str:
    return _INVISIBLE.sub("", text)


def _visible_lines(text: str) -> Iterator[str]:
    lines = text.split("\n")
    position = 0
    for start, end, block in _blocks(text, lines):
        # Between blocks lie blank lines, rules and link reference definitions.
        yield from filter(_ONLY_MARKERS.fullmatch, lines[position:start])
        yield block
        position = end
    yield from filter(_ONLY_MARKERS.fullmatch, lines[position:])


def _blocks(text: str, lines: Sequence[str]) -> Iterator[tuple[int, int, str]]:
    """Each block that holds text: its first line, the line after it, and its HTML."""
    tokens = iter(_MARKDOWN.parse(text))
    for token in tokens:
        if not token.map:
            continue
        start, end = token.map
        source = lines[start:end]
        match token.type:
            case "html_block":
                yield start, end, _IMAGE.sub("![\0", token.content.rstrip("\n"))
            case "code_block":
                yield start, end, escape("\n".join(source))
            case "fence":
                indent, fence, info = source[0].partition(token.markup)
                opening = indent + fence + _LANGUAGE.findall(info)[0]
                yield start, end, escape("\n".join([opening, *source[1:]]))
            case "tr_open":
                yield start, end, f"| {' | '.join(_cells(tokens))} |"
            case "inline" if not _MAY_HIDE_INLINE.search(token.content):
                yield start, end, escape("\n".join(source))
            case "inline" if not _is_unused_footnote(token.content, text):
                first = token.content.partition("\n")[0].strip()
                markers = source[0].partition(first)[0] if first else ""
                yield start, end, escape(markers) + _inline(token)


def _cells(tokens: Iterator[Token]) -> Iterator[str]:
    for token in tokens:
        if token.type == "tr_close":
            return
        if token.type == "inline":
            yield _inline(token)


def _is_unused_footnote(paragraph: str, text: str) -> bool:
    label = _FOOTNOTE.match(paragraph)
    return label is not None and text.count(label[0]) == text.count(f"{label[0]}:")


def _inline(token: Token) -> str:
    return "".join(map(_span, token.children or ()))


def _span(token: Token) -> str:
    match token.type:
        case "html_inline":
            return token.content
        case "softbreak" | "hardbreak":
            return "\n"
        case "code_inline":
            return escape(token.markup + token.content + token.markup)
        case "image":
            return f'<img src="{escape(str(token.attrs["src"]))}">'
        case "link_open":
            return f'<a href="{escape(str(token.attrs["href"]))}">'
        case "link_close":
            return "</a>"
        case _:
            return escape(token.content)


class _VisibleText(HTMLParser):
    """Collects text. Of all attributes, only the address of a link or an image is kept."""

    def __init__(self) -> None:
        super().__init__()
        self.parts: list[str] = []
        self._hiding_tag = ""
        self._hiding_depth = 0
        self._link: tuple[int, str] | None = None

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        attributes = {name: value or "" for name, value in attrs}
        if self._hiding_depth:
            self._hiding_depth += tag == self._hiding_tag
        elif (
            tag in _UNSHOWN_TAGS
            or "hidden" in attributes
            or _HIDING_STYLE.search(attributes.get("style", ""))
        ):
            self._hiding_tag, self._hiding_depth = tag, int(tag not in _VOID_TAGS)
        elif tag == "img":
            self.parts.append(f"![]({_MARKDOWN.normalizeLink(attributes.get('src', ''))})")
        elif tag == "a" and "href" in attributes:
            self._link = len(self.parts), _MARKDOWN.normalizeLink(attributes["href"])
        elif tag == "br":
            self.parts.append("\n")

    def handle_endtag(self, tag: str) -> None:
        if self._hiding_depth:
            self._hiding_depth -= tag == self._hiding_tag
        elif tag == "a" and self._link:
            (start, address), self._link = self._link, None
            label = _INVISIBLE.sub("", "".join(self.parts[start:])).strip()
            self.parts[start:] = [label if label in ("", address) else f"[{label}]({address})"]
        elif tag in ("td", "th", "li", "p", "div", "summary"):
            self.parts.append(" ")

    def handle_data(self, data: str) -> None:
        if not self._hiding_depth:
            self.parts.append(data)

    def parse_marked_section(self, i: int, report: int = 1) -> int:
        # Browsers read `<![…>` as a comment, where Python's parser can raise.
        return self.parse_bogus_comment(i)
