"""Keeps a service that runs for months at the size of what it holds, and its pauses short."""

import ctypes
import gc
import sys
from collections.abc import Callable

_YOUNG_OBJECTS = 10_000
_MODULES_PER_FREEZE = 10
_M_ARENA_MAX = -8


def tend() -> None:
    """Call it once, after the first imports and before the first thread."""
    libc = ctypes.CDLL(None)
    trim = getattr(libc, "malloc_trim", None)  # Only glibc has it, and only glibc needs it.
    if trim:
        # Each thread would get a heap of its own, which stays as large as it has ever been.
        libc.mallopt(_M_ARENA_MAX, 1)
    gc.freeze()
    gc.set_threshold(_YOUNG_OBJECTS, 2, 2)
    gc.callbacks.append(_Tidier(trim))
    gc.enable()


class _Tidier:
    """Runs after each collection, so never while the service is idle."""

    def __init__(self, trim: Callable[[ctypes.c_size_t], object] | None) -> None:
        self._trim = trim
        self._modules = len(sys.modules)

    def __call__(self, phase: str, _collection: object) -> None:
        if phase != "stop":
            return
        if len(sys.modules) >= self._modules + _MODULES_PER_FREEZE:
            # The bot, plugins and the MCP SDK load late. Searching them would hold up a comment.
            self._modules = len(sys.modules)
            gc.freeze()
        elif self._trim:
            self._trim(ctypes.c_size_t(0))  # By itself, glibc returns only the heap's end.
