"""A dataclass's fields with their docstrings, read without pydantic so that the CLI stays quick."""

import ast
import dataclasses
import inspect
import sys
from functools import cache
from itertools import pairwise
from typing import Any, NamedTuple


class Parameter(NamedTuple):
    name: str
    type: Any
    default: Any
    help: str

    @property
    def required(self) -> bool:
        return self.default is dataclasses.MISSING


def parameters_of(kind: Any) -> list[Parameter]:
    helps = field_docstrings(kind)
    return [
        Parameter(field.name, field.type, field.default, helps.get(field.name, ""))
        for field in dataclasses.fields(kind)
    ]


def field_docstrings(kind: type) -> dict[str, str]:
    """Each on one line, with those of inherited fields."""
    found: dict[str, str] = {}
    for base in reversed(kind.__mro__):
        if inspect.get_annotations(base) and not base.__module__.startswith("pydantic"):
            found |= _docstrings(base.__module__).get(base.__name__, {})
    return found


@cache
def _docstrings(module: str) -> dict[str, dict[str, str]]:
    tree = ast.parse(inspect.getsource(sys.modules[module]))
    return {node.name: _of_class(node) for node in tree.body if isinstance(node, ast.ClassDef)}


def _of_class(definition: ast.ClassDef) -> dict[str, str]:
    found = {}
    for pair in pairwise(definition.body):
        match pair:
            case ast.AnnAssign(target=ast.Name(id=name)), ast.Expr(ast.Constant(str(text))):
                found[name] = " ".join(text.split())
    return found
