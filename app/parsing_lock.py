"""Makes `ast.parse` safe in several threads at once.

In Python 3.11.7, all threads share the counter of a tree's depth. If a collection of garbage lets
another thread parse meanwhile, one of them fails with a `SystemError`. Pydantic parses source for
fields' docstrings, and the service imports plugins in threads, so one could fail to load.
"""

import ast
import threading
from functools import cache, wraps
from typing import Any


@cache
def install() -> None:
    parse, lock = ast.parse, threading.RLock()

    @wraps(parse)
    def in_turn(*arguments: Any, **options: Any) -> Any:
        with lock:
            return parse(*arguments, **options)

    vars(ast)["parse"] = in_turn
