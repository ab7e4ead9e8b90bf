"""The cap on live agents."""

from collections.abc import Callable


class Slots:
    """An agent with a message may have the one that has been idle longest hibernate."""

    def __init__(self, cap: Callable[[], int], wake: Callable[[str], object]) -> None:
        self._cap = cap
        self._wake = wake
        self._live: set[str] = set()
        self._idle: dict[str, None] = {}
        self._waiting: dict[str, bool] = {}

    def claim(self, agent: str, *, has_work: bool) -> bool:
        self._waiting[agent] = has_work
        free = self._cap() - len(self._live)
        if agent in self._live or self._queue().index(agent) < free:
            self.occupy(agent)
            return True
        self._wake_next()
        self._wake_those_in_the_way()
        return False

    def occupy(self, agent: str) -> None:
        self._live.add(agent)
        self._waiting.pop(agent, None)

    def release(self, agent: str) -> None:
        self._idle.pop(agent, None)
        if agent in self._live or agent in self._waiting:
            self._live.discard(agent)
            self._waiting.pop(agent, None)
            self._wake_next()

    def set_idle(self, agent: str, idle: bool) -> None:
        if idle == (agent in self._idle):
            return
        if idle:
            self._idle[agent] = None
        else:
            del self._idle[agent]
        self._wake_those_in_the_way()

    def must_yield(self, agent: str) -> bool:
        return agent in self._in_the_way()

    def _queue(self) -> list[str]:
        """Those with a message first, then in the order in which they came."""
        return sorted(self._waiting, key=lambda agent: not self._waiting[agent])

    def _wake_next(self) -> None:
        for agent in self._queue()[: max(0, self._cap() - len(self._live))]:
            self._wake(agent)

    def _in_the_way(self) -> list[str]:
        needed = len(self._live) + sum(self._waiting.values()) - self._cap()
        return list(self._idle)[:needed] if needed > 0 and self._waiting else []

    def _wake_those_in_the_way(self) -> None:
        for agent in self._in_the_way():
            self._wake(agent)
