"""The diff as agents are handed it: numbered, and in pages that every CLI passes on whole. Pure.

Which pieces an agent has been handed is what a review's coverage rests on.
"""

import json
from collections.abc import Container, Iterable, Iterator, Mapping
from typing import NamedTuple

from crewline.bot.review.rounds import News
from crewline.runner.shipping.values import Diff, FileDiff

PAGE_CHARACTERS = 14_000
_ROW_CHARACTERS = 2000
_BODY_CHARACTERS = 12_000


class Piece(NamedTuple):
    path: str
    number: int
    text: str


class Pages:
    def __init__(self, diff: Diff, news: Mapping[str, News]) -> None:
        """`news` has the files that were read before. Their new lines are marked."""
        self._files = {file.path: file for file in diff.files}
        self._news = news
        self._pieces: dict[str, list[Piece]] = {}

    def of(self, paths: Iterable[str]) -> list[list[Piece]]:
        pages: list[list[Piece]] = []
        room = 0
        for piece in (piece for path in paths for piece in self._cut(path)):
            if len(piece.text) > room:
                pages.append([])
                room = PAGE_CHARACTERS
            pages[-1].append(piece)
            room -= len(piece.text) + 1
        return pages

    def was_served(self, path: str, served: Container[tuple[str, int]]) -> bool:
        return all((path, piece.number) in served for piece in self._cut(path))

    def is_opaque(self, path: str) -> bool:
        """Whether it has new content that its diff does not show."""
        file = self._files[path]
        has_content = file.new_mode is not None and file.new_blob != file.old_blob
        return has_content and (file.binary or file.too_large)

    def _cut(self, path: str) -> list[Piece]:
        if path not in self._pieces:
            file = self._files[path]
            bodies: list[list[str]] = [[]]
            room = _BODY_CHARACTERS
            for row in self._rows(file):
                if len(row) > room:
                    bodies.append([])
                    room = _BODY_CHARACTERS
                bodies[-1].append(row)
                room -= len(row) + 1
            self._pieces[path] = [
                Piece(path, number, "\n".join([_heading(file, number), *rows]))
                for number, rows in enumerate(bodies)
            ]
        return self._pieces[path]

    def _rows(self, file: FileDiff) -> Iterator[str]:
        if self.is_opaque(file.path):
            kind = "Binary" if file.binary else "Too large to show"
            yield f"{kind}. If you examine it in your workspace, name it in `examined`."
        news = self._news.get(file.path, News())
        added, removed = set(news.added), set(news.removed)
        for hunk in file.hunks:
            yield hunk.text.partition("\n")[0][:_ROW_CHARACTERS]
            for old, new, text in hunk.lines():
                sign = " " if old and new else "+" if new else "-"
                star = "*" if (new in added if new else old in removed) else ""
                yield f"{sign}{star}{new or old} {text[:_ROW_CHARACTERS]}"
                for start in range(_ROW_CHARACTERS, len(text), _ROW_CHARACTERS):
                    yield f"… {text[start : start + _ROW_CHARACTERS]}"
            if "\n\\ " in hunk.text:
                yield "\\ One side or both end without a newline."


def _heading(file: FileDiff, number: int) -> str:
    facts = [f"renamed from {_quoted(file.old_path)}" if file.old_path else file.status]
    if file.new_mode not in (None, file.old_mode or "100644"):
        facts.append(f"mode {file.old_mode or 'none'} to {file.new_mode}")
    return f"=== {_quoted(file.path)}: {'continued' if number else ', '.join(facts)}"


def _quoted(path: str) -> str:
    return json.dumps(path, ensure_ascii=not path.isprintable())
