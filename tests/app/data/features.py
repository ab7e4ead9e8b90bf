"""The schemas that the source declares, found by reading it."""

import ast
from pathlib import Path

ROOT = Path(__file__).parents[3]


def declared():
    """Each feature's entry for `FEATURES`."""
    found = {}
    for package in ("runner", "bot", "app"):
        for file in sorted((ROOT / package).rglob("*.py")):
            if "= Schema(" in (source := file.read_text()):
                module = ".".join(file.relative_to(ROOT).with_suffix("").parts)
                found |= dict(_schemas(ast.parse(source), f"{module}:"))
    return found


def _schemas(node, place):
    for each in node.body:
        match each:
            case ast.ClassDef(name):
                yield from _schemas(each, f"{place}{name}.")
            case ast.Assign([ast.Name(name)], ast.Call(ast.Name("Schema"), [feature, *_])):
                yield feature.value, place + name
