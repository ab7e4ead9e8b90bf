"""A lock for each of many things, such as groups, that come and go."""

import asyncio
from collections.abc import Hashable
from weakref import WeakValueDictionary


class Locks:
    """Each is kept only while someone holds it or waits for it."""

    def __init__(self) -> None:
        self._in_use = WeakValueDictionary[Hashable, asyncio.Lock]()

    def __getitem__(self, key: Hashable) -> asyncio.Lock:
        return self._in_use.setdefault(key, asyncio.Lock())
