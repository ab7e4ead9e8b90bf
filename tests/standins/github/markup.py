"""Markdown as the pages show it: task boxes work, comments are hidden, other HTML stays text."""

import re

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup

BOX = re.compile(r"\[([ xX])\](?= )")
HARMLESS_TAG = re.compile(r"&lt;(/?(?:details|summary|sub|sup|br|b|i|code|kbd|pre))&gt;")


def _html(renderer, tokens, index, options, env):
    text = re.sub(r"<!--.*?(-->|\Z)", "", tokens[index].content, flags=re.DOTALL)
    # Entities are left for the browser to read: they can only ever be text.
    return HARMLESS_TAG.sub(r"<\1>", text.replace("<", "&lt;").replace(">", "&gt;"))


def _box(renderer, tokens, index, options, env):
    line, ticked = tokens[index].meta["line"], tokens[index].meta["ticked"]
    return (
        f'<button class="box" name="line" value="{line}" role="checkbox" '
        f'aria-checked="{str(ticked).lower()}">{"✓" if ticked else ""}</button>'
    )


def _find_boxes(state):
    for item, inline in zip(state.tokens, state.tokens[2:], strict=False):
        box = (
            item.type == "list_item_open" and inline.type == "inline" and BOX.match(inline.content)
        )
        if box and inline.children[0].content.startswith(box[0]):
            inline.children[0].content = inline.children[0].content.removeprefix(box[0])
            meta = {"line": inline.map[0], "ticked": box[1] != " "}
            inline.children.insert(0, Token("box", "", 0, meta=meta))


MARKDOWN = MarkdownIt("commonmark", {"breaks": True}).enable(["table", "strikethrough"])
MARKDOWN.core.ruler.push("boxes", _find_boxes)
MARKDOWN.add_render_rule("html_block", _html)
MARKDOWN.add_render_rule("html_inline", _html)
MARKDOWN.add_render_rule("box", _box)


def render(body):
    return Markup(MARKDOWN.render(body))


def toggle(body, line):
    """The body with the box on that line flipped, or None if there is none."""
    tokens = (child for block in MARKDOWN.parse(body) for child in block.children or ())
    if line not in [str(token.meta["line"]) for token in tokens if token.type == "box"]:
        return None
    lines = body.encode().splitlines(keepends=True)  # bytes split only where Markdown does
    flipped = BOX.sub(lambda box: "[x]" if box[1] == " " else "[ ]", lines[int(line)].decode(), 1)
    lines[int(line)] = flipped.encode()
    return b"".join(lines).decode()
