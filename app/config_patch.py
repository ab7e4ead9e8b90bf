"""Rewriting only those parts of a YAML text whose data has changed.

Loading and dumping would not do, even with a library that keeps comments: those tie a comment to
the value before it, so the one above an agent would move, or vanish, with its neighbour.
"""

import re
import sys
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import yaml

from crewline.app.config_yaml import Alias, YamlProblem, parsed, read_yaml
from crewline.runner.errors import UserError

_BY_HAND = "Nothing was changed. Make this edit by hand."


def patched(text: str, old: dict[str, Any], new: dict[str, Any]) -> str:
    """`text` holds `old`, and the result holds `new`. Lines end in LF."""
    source = parsed(text)
    root = source.root
    if old:
        start, end, middle = _Patch(text, source.dashes).collection(root, old, new)
        result = text[:start] + middle + text[end:]
    else:
        comments = (text[: root.start_mark.index] + text[root.end_mark.index :]) if root else text
        sections = [comments.rstrip(), *(_block(key, value, 0) for key, value in new.items())]
        result = "\n\n".join(filter(None, sections)) + "\n"
    try:
        if _plain(read_yaml(result).data) == _plain(new):
            return result
    except YamlProblem:
        pass
    if source.aliases:
        shared = ", ".join(f"`&{name}`" for name in sorted(source.aliases))
        raise UserError(f"config.yaml shares that value through an anchor ({shared}). {_BY_HAND}")
    raise UserError(f"config.yaml is laid out in a way that Crewline cannot edit. {_BY_HAND}")


@dataclass(frozen=True)
class _Entry:
    """A key with its value, or an item of a list. In block style its comments are part of it."""

    start: int
    end: int
    column: int | None
    """None between brackets."""
    value: Any


@dataclass(frozen=True)
class _Patch:
    text: str
    dashes: Sequence[int]

    def collection(self, node: Any, old: Any, new: Any) -> tuple[int, int, str]:
        """Where the entries start and end, and what replaces them."""
        is_list = isinstance(new, list)
        old, new = _keyed(old), _keyed(new)
        keys = old if is_list else [key.value for key, _ in node.value]
        entries = dict(zip(keys, self._entries(node), strict=True))
        texts = [self._text(entries["<<"])] if "<<" in entries else []
        spans = list(entries.values())
        column = spans[0].column
        for key, value in new.items():
            if key in entries:
                texts.append(self._changed(entries[key], old[key], value))
            elif key not in old or _plain(value) != _plain(old[key]):
                texts.append(_written(None if is_list else key, value, column))
        gaps, orphans = self._gaps(entries, {*new, "<<"}, len(texts))
        joined = "".join(gap + text for gap, text in zip(gaps, texts, strict=True))
        return spans[0].start, spans[-1].end, joined.lstrip(", \n") + orphans

    def _gaps(
        self, entries: dict[Any, _Entry], kept: set[Any], count: int
    ) -> tuple[list[str], str]:
        """What lies between entries stays in place, and so do its comments if one is removed."""
        gaps: list[str] = []
        orphans, first = "", next(iter(entries.values()))
        column, end = first.column, first.start
        usual = ", " if column is None else "\n" + " " * column if column else "\n\n"
        for key, entry in entries.items():
            gap, end = self.text[end : entry.start], entry.end
            if key in kept:
                gaps.append(orphans + gap)
                orphans = ""
            elif "#" in gap:
                orphans += gap.lstrip(",") if column is None else gap.rpartition("\n")[0]
            if gap and "#" not in gap:
                usual = gap
        return gaps + [usual] * (count - len(gaps)), orphans

    def _changed(self, entry: _Entry, old: Any, new: Any) -> str:
        node, text = entry.value, self.text
        if _plain(old) == _plain(new) or (isinstance(node, Alias) and _is_nested(old)):
            return self._text(entry)
        if isinstance(node, yaml.CollectionNode) and old and type(old) is type(new):
            start, end, middle = self.collection(node, old, new)
            head = text[entry.start : start]
            return (head + middle if middle else head.rstrip()) + text[end : entry.end]
        head, tail = text[entry.start : node.start_mark.index], text[self._end(node) : entry.end]
        if entry.column is not None and _is_nested(new):
            column = entry.column + 2
            return f"{head.rstrip()}{tail}\n{' ' * column}{_body(new, column)}"
        return f"{head}{' ' if head.endswith(':') else ''}{_flow(new)}{tail}"

    def _text(self, entry: _Entry) -> str:
        return self.text[entry.start : entry.end]

    def _entries(self, node: Any) -> list[_Entry]:
        entries: list[_Entry] = []
        for item in node.value:
            first, value = item if isinstance(item, tuple) else (item, item)
            start, end, column = first.start_mark.index, self._end(value), None
            if not node.flow_style:
                if first is value:
                    start = self.dashes[bisect_left(self.dashes, start) - 1]
                column = start - self.text.rfind("\n", 0, start) - 1
                start = self._with_comments_above(start, column, entries[-1].end if entries else 0)
                below = re.compile(rf".*(\n {{{column + 1},}}#.*)*").match(self.text, end)
                end = below.end() if below else end
            entries.append(_Entry(start, end, column, value))
        return entries

    def _with_comments_above(self, start: int, column: int, floor: int) -> int:
        indent = " " * column
        while (line := start - column) > floor and self.text[line:start] == indent:
            above = self.text.rfind("\n", 0, line - 1) + 1
            if above < floor or not self.text.startswith(indent + "#", above):
                break
            start = above + column
        return start

    def _end(self, node: Any) -> int:
        # The marks of a block run on to whatever follows it.
        if isinstance(node, yaml.CollectionNode) and not node.flow_style:
            last = node.value[-1]
            return self._end(last[1] if isinstance(last, tuple) else last)
        start: int = node.start_mark.index
        return start + len(self.text[start : node.end_mark.index].rstrip())


def _keyed(data: Any) -> dict[Any, Any]:
    """The items of a list are known by their ids, if they have them, or else by their places."""
    if isinstance(data, dict):
        return data
    ids = [_plain(item.get("id")) if isinstance(item, dict) else None for item in data]
    distinct = None not in ids and len(set(ids)) == len(ids)
    return dict(zip(ids, data, strict=True) if distinct else enumerate(data))


def _plain(data: Any) -> Any:
    """Equal for data that reads the same, in the same order."""
    if isinstance(data, dict):
        return [(key, _plain(value)) for key, value in data.items()] or None
    if isinstance(data, list):
        return [_plain(item) for item in data] or None
    return data if isinstance(data, str | None) else _flow(data)


def _is_nested(value: Any) -> bool:
    if isinstance(value, list):
        return any(isinstance(item, dict) for item in value)
    return isinstance(value, dict) and bool(value)


def _written(key: str | None, value: Any, column: int | None) -> str:
    if column is not None:
        return _block(key, value, column)
    return _flow(value) if key is None else f"{_flow(key)}: {_flow(value)}"


def _block(key: str | None, value: Any, column: int) -> str:
    lead = "-" if key is None else f"{_flow(key)}:"
    if not _is_nested(value):
        return f"{lead} {_flow(value)}"
    return lead + (" " if key is None else "\n" + " " * (column + 2)) + _body(value, column + 2)


def _body(value: Any, column: int) -> str:
    items = value.items() if isinstance(value, dict) else [(None, item) for item in value]
    return ("\n" + " " * column).join(_block(key, item, column) for key, item in items)


class _Dumper(yaml.SafeDumper):
    def represent_scalar(self, tag: str, value: str, style: str | None = None) -> yaml.ScalarNode:
        # Only double quotes keep a line break on one line.
        return super().represent_scalar(tag, value, style if value.isprintable() else '"')


def _flow(value: Any) -> str:
    options: Any = {"width": sys.maxsize, "allow_unicode": True, "sort_keys": False}
    listed: str = yaml.dump([value], Dumper=_Dumper, default_flow_style=True, **options)
    return listed.strip()[1:-1]
