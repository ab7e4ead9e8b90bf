"""One bound on how deeply any input may nest."""

import json
from typing import Any

from crewline.runner.errors import TooLarge

MAX_DEPTH = 64
TOO_DEEP = f"Values are nested more than {MAX_DEPTH} deep."


def check_depth(value: object) -> None:
    level: list[Any] = [[value]]
    for _ in range(MAX_DEPTH + 1):
        level = [
            item
            for each in level
            for item in (each.values() if isinstance(each, dict) else each)
            if isinstance(item, dict | list)
        ]
        if not level:
            return
    raise TooLarge(TOO_DEEP)


def check_json(text: bytes) -> None:
    """Any other fault is left for whoever reads it to name."""
    if text.count(b"[") + text.count(b"{") > MAX_DEPTH:
        try:
            check_depth(json.loads(text))
        except RecursionError:
            raise TooLarge(TOO_DEEP) from None
        except ValueError:
            return
