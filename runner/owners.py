"""Who owns which tasks, and how an owner refreshes one just before it runs."""

from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from crewline.runner.errors import UserError
from crewline.runner.values import Checkout, Document, Task


@dataclass(frozen=True)
class Merged:
    """A later submission that joined a waiting task through its coalesce key."""

    text: str
    data: str


@dataclass(frozen=True)
class Preparation:
    task: Task
    text: str
    """Of the first submission."""
    checkout: Checkout | None
    """Of the newest submission that had one."""
    merged: tuple[Merged, ...] = ()
    """Oldest first."""
    documents: tuple[Document, ...] = ()


@dataclass(frozen=True)
class Revised:
    text: str
    """All that the agent is asked, so it must cover what was merged."""
    checkout: Checkout | None = None
    """None keeps the task's."""
    documents: tuple[Document, ...] | None = None
    """None keeps the task's."""


@dataclass(frozen=True)
class Dropped:
    """The task ends as cancelled, with the reason as its result."""

    reason: str


Preparer = Callable[[Preparation], Awaitable[Revised | Dropped]]
"""One that raises fails its task. After a crash it may be asked about the same task again."""


class Owners:
    def __init__(self, on_change: Callable[[], object] = lambda: None) -> None:
        self.on_change = on_change
        self.watchers: list[Callable[[], object]] = []
        """Each is called after `on_change`."""
        self.preparers: dict[str, Preparer | None] = {}
        """Of all that are being served."""
        self.are_remote = False
        """Their preparers run on the hub, which times them. The wait for it has no limit."""

    @contextmanager
    def serving(self, name: str, preparer: Preparer | None = None) -> Iterator[None]:
        """An owner's tasks begin only meanwhile. Those that have begun run on."""
        if name in self.preparers:
            raise UserError(f"The tasks of `{name}` are being served already.")
        self.preparers[name] = preparer
        self._announce()
        try:
            yield
        finally:
            del self.preparers[name]
            self._announce()

    def serves(self, name: str | None) -> bool:
        return name is None or name in self.preparers

    def preparer(self, name: str | None) -> Preparer | None:
        return None if name is None else self.preparers.get(name)

    def _announce(self) -> None:
        for watcher in (self.on_change, *self.watchers):
            watcher()
