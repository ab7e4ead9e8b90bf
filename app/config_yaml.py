"""Reading YAML into plain data that remembers its lines.

Every scalar stays the text that was typed, and the settings' models convert it. YAML's own guesses
would turn the model `4.10` into 4.1, and the effort `off` into False.
"""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import yaml

from crewline.runner.nesting import MAX_DEPTH

MAX_VALUES = 100_000
_TOO_DEEP = f"values are nested too deeply (the limit is {MAX_DEPTH})"
_STANDARD = "tag:yaml.org,2002:"

Location = tuple[str | int, ...]


class YamlProblem(Exception):
    def __init__(self, line: int, cause: str) -> None:
        super().__init__(cause)
        self.line = line


@dataclass
class Document:
    data: Any = None
    lines: dict[Location, int] = field(default_factory=dict)

    def line(self, location: Location) -> int:
        """The line of a value or, if it is missing, of the nearest thing around it."""
        while location and location not in self.lines:
            location = location[:-1]
        return self.lines.get(location, 1)


class Alias(yaml.ScalarNode):
    """Stands at its own place in the text, where PyYAML would put the anchor's node."""

    def __init__(self, event: Any, target: yaml.Node) -> None:
        super().__init__("alias", event.anchor, event.start_mark, event.end_mark)
        self.target = target


@dataclass(frozen=True)
class Parsed:
    root: Any
    dashes: Sequence[int]
    """Where each `-` of a list is."""
    aliases: Collection[str]


class _Loader(yaml.SafeLoader):
    def __init__(self, text: str) -> None:
        self.dashes: list[int] = []
        self.aliases: set[str] = set()
        super().__init__(text)

    def fetch_block_entry(self) -> None:
        self.dashes.append(self.index)
        super().fetch_block_entry()

    def compose_node(self, parent: Any, index: Any) -> Any:
        event = self.peek_event()  # type: ignore[no-untyped-call]
        node: Any = super().compose_node(parent, index)
        if not isinstance(event, yaml.AliasEvent):
            return node
        self.aliases.add(str(event.anchor))
        return Alias(event, node)


def read_yaml(text: str, *, integers: bool = False) -> Document:
    """With `integers`, plain digits become numbers, where that loses nothing."""
    document = Document()
    if root := parsed(text).root:
        document.lines[()] = _line(root)
        document.data = _Builder(document.lines, integers).build(root, ())
    return document


@lru_cache(maxsize=2)
def parsed(text: str) -> Parsed:
    """Parsing is slow, and an edit reads the text before it and the one after it several times."""
    try:
        loader = _Loader(text)
        return Parsed(loader.get_single_node(), loader.dashes, loader.aliases)
    except yaml.reader.ReaderError as error:
        cause = f"the control character U+{error.character:04X} is not allowed"
        raise YamlProblem(text.count("\n", 0, error.position) + 1, cause) from None
    except yaml.MarkedYAMLError as error:
        raise _syntax_problem(error, text) from None
    except RecursionError:
        raise YamlProblem(loader.line + 1, _TOO_DEEP) from None


def _syntax_problem(error: yaml.MarkedYAMLError, text: str) -> YamlProblem:
    mark, start = error.problem_mark, error.context_mark
    line = mark.line + 1 if mark else 1
    if mark and text[mark.index : mark.index + 1] == "\t":
        return YamlProblem(line, "YAML does not allow a tab here: use spaces")
    if mark and text.startswith("```", mark.index):
        return YamlProblem(line, "this ``` is Markdown's, not YAML: remove the line")
    if mark and re.search(r"\bcron: *[*@]", text[: mark.index + 1].rpartition("\n")[2]):
        return YamlProblem(line, 'put the expression in quotes, as in `cron: "*/5 * * * *"`')
    cause = f"not valid YAML: {error.problem}"
    if start and start.line + 1 != line:
        cause += f" ({error.context}, from line {start.line + 1})"
    return YamlProblem(line, cause)


def _line(node: yaml.Node) -> int:
    return int(node.start_mark.line) + 1


def _resolved(node: yaml.Node) -> yaml.Node:
    return node.target if isinstance(node, Alias) else node


class _Builder:
    def __init__(self, lines: dict[Location, int], integers: bool) -> None:
        self._lines = lines
        self._integers = integers
        self._open: set[yaml.Node] = set()
        self._count = 0

    def build(self, node: yaml.Node, at: Location) -> Any:
        node = _resolved(node)
        self._count += 1
        if self._count > MAX_VALUES:
            raise YamlProblem(_line(node), f"aliases expand to more than {MAX_VALUES:,} values")
        if not node.tag.startswith(_STANDARD) or "python/" in node.tag:
            raise YamlProblem(_line(node), "tags are not supported: quote text that starts with !")
        if isinstance(node, yaml.ScalarNode):
            return self._scalar(node, at)
        if node in self._open:
            raise YamlProblem(_line(node), "an alias refers to a value that contains it")
        if len(self._open) >= MAX_DEPTH:
            raise YamlProblem(_line(node), _TOO_DEEP)
        self._open.add(node)
        is_mapping = isinstance(node, yaml.MappingNode)
        value = self._mapping(node, at) if is_mapping else self._sequence(node, at)
        self._open.remove(node)
        return value

    def _scalar(self, node: yaml.ScalarNode, at: Location) -> str | int | None:
        # In `command: [ls, ~]` and `env: {MODE: null}` these are words, not the lack of a value.
        is_word = node.value and at[:1] == ("integrations",) and {"command", "env"} & {*at[2:-1]}
        if node.tag == _STANDARD + "null" and not is_word:
            return None
        if self._integers and not node.style and re.fullmatch(r"[1-9][0-9]{0,17}", node.value):
            return int(node.value)
        try:
            # JSON, which is YAML too, escapes an emoji as two halves.
            return str(node.value).encode("utf-16", "surrogatepass").decode("utf-16")
        except UnicodeError:
            raise YamlProblem(_line(node), "an escape is only half of a character") from None

    def _sequence(self, node: yaml.Node, at: Location) -> list[Any]:
        self._lines.update({(*at, index): _line(item) for index, item in enumerate(node.value)})
        return [self.build(item, (*at, index)) for index, item in enumerate(node.value)]

    def _mapping(self, node: yaml.Node, at: Location) -> dict[str, Any]:
        own: dict[str, Any] = {}
        merged: dict[str, Any] = {}
        for key, value in node.value:
            key = _resolved(key)
            if not isinstance(key, yaml.ScalarNode):
                raise YamlProblem(_line(key), "a key must be plain text")
            if key.tag == _STANDARD + "merge":
                merged = self._merged(_resolved(value), at) | merged
                continue
            location = (*at, key.value)
            if key.value in own:
                cause = f"`{key.value}` is set twice (first on line {self._lines[location]})"
                raise YamlProblem(_line(key), cause)
            self._lines[location] = _line(key)
            own[key.value] = self.build(value, location)
        return merged | own

    def _merged(self, node: yaml.Node, at: Location) -> dict[str, Any]:
        merged: dict[str, Any] = {}
        for source in node.value if isinstance(node, yaml.SequenceNode) else [node]:
            if not isinstance(_resolved(source), yaml.MappingNode):
                raise YamlProblem(_line(source), "`<<` can only merge sections")
            merged = self.build(source, (*at, "<<")) | merged
        return merged
