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
        self._preparers: dict[str, Preparer | None] = {}

    @contextmanager
    def serving(self, name: str, preparer: Preparer | None = None) -> Iterator[None]:
        """An owner's tasks begin only meanwhile. Those that have begun run on."""
        if name in self._preparers:
            raise UserError(f"The tasks of `{name}` are being served already.")
        self._preparers[name] = preparer
        self.on_change()
        try:
            yield
        finally:
            del self._preparers[name]
            self.on_change()

    def serves(self, name: str | None) -> bool:
        return name is None or name in self._preparers

    def preparer(self, name: str | None) -> Preparer | None:
        return None if name is None else self._preparers.get(name)
