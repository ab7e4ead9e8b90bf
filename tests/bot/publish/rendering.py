"""Markdown as GitHub's own parser renders it, and text that is meant to trip it up."""

import re
from html.parser import HTMLParser

import cmarkgfm
from cmarkgfm.cmark import Options

PIECES = [
    *["\n"] * 6,
    *["\n\n", " ", " ", "    ", "\t", "> ", "- ", "1. ", "# ", "===", "---", "*", "_", "word", "é"],
    *["`", "`", "``", "```", "\n```\n", "~~~", "\\", "|", "\n|-|-|\n", "a|b", "[", "]", "(", ")"],
    *["](", "![", "!", '"', "[ ] ", "[^1]: ", "[a]: ", "http://a.b/", "www.a.b", "<", ">", "&"],
    *["<!--", "-->", "<br>", "<pre>", "<img src=x>", "![a](http://a.b/c)", "<details>"],
    *["</details>", " @victim", " @victim", "@", "&#64;victim", "\\@victim", " fixes #1"],
]


def hostile(random, length):
    return "".join(random.choices(PIECES, k=length))


def render(markdown):
    options = Options.CMARK_OPT_UNSAFE | Options.CMARK_OPT_FOOTNOTES
    extensions = ["table", "autolink", "strikethrough", "tasklist"]
    return cmarkgfm.markdown_to_html_with_extensions(markdown, options, extensions)


class _Effects(HTMLParser):
    def __init__(self):
        super().__init__()
        self.found, self.shielded = [], 0

    def handle_starttag(self, tag, attributes):
        self.shielded += tag in ("code", "a")
        if tag in ("img", "input", "script"):
            self.found.append(tag)

    def handle_endtag(self, tag):
        self.shielded -= tag in ("code", "a")

    def handle_comment(self, text):
        self.found.append("comment")

    def handle_data(self, text):
        if not self.shielded:
            self.found += re.findall(r"(?<![a-zA-Z0-9])@[a-z][\w/]*|\bfixes:? #\d", text, re.I)


def effects(markdown):
    """The mentions, closing keywords, images, boxes and hidden comments that would be live."""
    parser = _Effects()
    parser.feed(render(markdown))
    parser.close()
    return parser.found
