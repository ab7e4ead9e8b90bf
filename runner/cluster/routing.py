"""Which machine a command is for.

A command needs no entry here if it has a `group` or an `agent`, and is for the hub while that is
None. `Lists` answers those that span machines, and those that must work while one is away.
"""

from collections.abc import Awaitable, Callable
from dataclasses import fields, is_dataclass
from functools import cache
from typing import TYPE_CHECKING, Any, TypeVar

from crewline.runner.commands import Command, LoginChanged
from crewline.runner.decisions.commands import Allow, Answer, Deny, WithdrawConsent
from crewline.runner.dispatch import Handlers, handlers_of
from crewline.runner.jobs.commands import (
    GetJob,
    ListServices,
    ReadServiceLog,
    RestartService,
    StartService,
    StopJob,
    StopService,
)
from crewline.runner.memory.commands import GetAudiences
from crewline.runner.network.commands import ListHosts, RevokeHost
from crewline.runner.shipping.commands import CollectCommits
from crewline.runner.subtasks.commands import (
    CancelSubtask,
    CreateSubtask,
    GetSubtask,
    ListSubtasks,
    ReadEvidence,
)
from crewline.runner.tasks.commands import ExplainRole, GetTask, RetryTask
from crewline.runner.transcripts.commands import LocateTask
from crewline.runner.workspaces.commands import OpenLocalRepository

if TYPE_CHECKING:
    from crewline.runner.cluster.peer import Peer

Kind = TypeVar("Kind", bound=Command[Any])

_BY_NUMBER: dict[type, str] = {
    **dict.fromkeys((Allow, Answer, Deny, WithdrawConsent), "number"),
    **dict.fromkeys((GetTask, RetryTask, LocateTask), "task"),
    **dict.fromkeys((GetSubtask, CancelSubtask, ReadEvidence), "subtask"),
    **dict.fromkeys((CreateSubtask, ListSubtasks), "parent"),
    **dict.fromkeys((GetJob, StopJob), "job"),
}
"""The field that holds an id, which names the machine that made it."""

_FOR_THE_HUB: set[type] = {
    *(ExplainRole, LoginChanged, OpenLocalRepository, ListHosts, RevokeHost, GetAudiences),
    *(ListServices, StartService, StopService, RestartService, ReadServiceLog),
}
_HUB_FEATURES = ("memory", "pausing", "shipping", "spending")
"""All their commands are for the hub, but for those in `_BY_NUMBER` and `CollectCommits`."""


@cache
def addressing(kind: type) -> tuple[str, ...] | None:
    """The fields that name its machine, of which the first that is set counts.

    Empty if it is for the hub. None if nothing says where it goes.
    """
    assert is_dataclass(kind)
    number = (_BY_NUMBER[kind],) if kind in _BY_NUMBER else ()
    of_the_hub = kind.__module__.split(".")[2] in _HUB_FEATURES and kind is not CollectCommits
    if not number and (kind in _FOR_THE_HUB or of_the_hub):
        return ()
    names = {field.name for field in fields(kind)}
    return (*number, *(name for name in ("group", "agent") if name in names)) or None


class Routes:
    """The commands that are not simply passed to their machine."""

    def __init__(self) -> None:
        self.answered: Handlers = {}
        self.taken_over: dict[type, Callable[[Peer, Any], Awaitable[Any]]] = {}

    def answer(self, *owners: object) -> None:
        """Each public method answers every command of the type of its `command` parameter."""
        self.answered |= handlers_of(*owners)

    def take_over(
        self, kind: type[Kind], handler: Callable[["Peer", Kind], Awaitable[Any]]
    ) -> None:
        """`handler` is called in place of `peer.call`. What is for the hub stays as it is."""
        self.taken_over[kind] = handler
