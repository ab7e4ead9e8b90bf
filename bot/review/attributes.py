"""Reads `.gitattributes` files. git itself can do that for a commit only from version 2.40."""

import re
from collections.abc import Collection, Iterator, Mapping

from crewline.bot.review.paths import ROOT, folders_of

FILE = ".gitattributes"

_RULE = re.compile(r'\s*(?:"([^"]+)"|([^\s#!]\S*))\s+(.+)')
_PIECE = re.compile(r"(?<![^/])\*\*(?:/|$)|\*+|\[[!^]?[^]/\\[]+]|\\?.")
_WILDCARDS = {"**/": "(?:.*/)?", "?": "[^/]"}

Rule = tuple[re.Pattern[str], dict[str, bool | None]]


class Attributes:
    def __init__(self, files: Mapping[str, str], names: Collection[str]) -> None:
        """`files` has the text of each folder's file. Other attributes than `names` are ignored."""
        self._rules = {folder: list(_rules(text, names))[::-1] for folder, text in files.items()}

    def of(self, path: str) -> dict[str, bool | None]:
        """The nearest file wins, and in it the last line. None is as if nothing were said."""
        found: dict[str, bool | None] = {}
        for folder in folders_of(path):
            for pattern, values in self._rules.get(folder, ()):
                if pattern.fullmatch(path, 0 if folder == ROOT else len(folder)):
                    found = values | found
        return found


def _rules(text: str, names: Collection[str]) -> Iterator[Rule]:
    for rule in filter(None, map(_RULE.match, text.split("\n"))):
        values = {name: value for name, value in map(_setting, rule[3].split()) if name in names}
        if values and (pattern := _compiled(rule[1] or rule[2])):
            yield pattern, values


def _setting(word: str) -> tuple[str, bool | None]:
    name, _, value = word.lstrip("-!").partition("=")
    return name, None if word[0] == "!" else word[0] != "-" and value != "false"


def _compiled(glob: str) -> re.Pattern[str] | None:
    """Unlike in `.gitignore`, a pattern for a folder says nothing of what is in it."""
    pieces = ["" if "/" in glob else _WILDCARDS["**/"]]
    for match in _PIECE.finditer(glob := glob.removeprefix("/")):
        piece, before = match[0], glob[: match.start()]
        if piece == "**" and before.endswith("/") and match.end() == len(glob):
            pieces.append(".*")
        elif not piece.strip("*"):
            pieces.append("[^/]*")
        elif piece[0] == "[" and len(piece) > 1:
            pieces.append("(?!/)" + re.sub(r"^\[!", "[^", piece))
        else:
            pieces.append(_WILDCARDS.get(piece) or re.escape(piece[-1]))
    try:
        return re.compile("".join(pieces), re.DOTALL)
    except re.error:  # Such as `[z-a]`, which matches nothing.
        return None
