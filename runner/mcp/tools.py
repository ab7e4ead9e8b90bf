"""Every tool. Its arguments and their help come from its command, unless it says otherwise."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Annotated, Any

from pydantic import AfterValidator, Field

from crewline.runner.commands import Command, GetAgent, GetGroup, ListGroups, ReportProgress
from crewline.runner.decisions.commands import AskQuestion
from crewline.runner.handover.commands import HandOver
from crewline.runner.jobs.commands import GetJob, StartJob, StopJob
from crewline.runner.mcp import views
from crewline.runner.mcp.guard import Operator
from crewline.runner.messages.commands import SendMessage
from crewline.runner.offers import Asker
from crewline.runner.subtasks.commands import (
    AwaitSubtasks,
    CancelSubtask,
    CompleteSubtask,
    CreateSubtask,
    GetSubtask,
    ListSubtasks,
)
from crewline.runner.values import Caller


@dataclass(frozen=True)
class Tool:
    """A command's `group` is always an agent's own, and an operator must name it."""

    name: str
    command: type[Command[Any]]
    show: Callable[[Any, views.Call], views.View]
    help: str | None = None
    callers: tuple[type[Caller | Operator], ...] = (Caller, Operator)
    """Who sees it, and so who may call it."""
    shown_to: Callable[[Asker], bool] | None = None
    """Narrows that to some agents."""
    read_only: bool = False
    own_id: str | None = None
    """The field that takes the calling agent's id. It is never an argument."""
    omit: tuple[str, ...] = ()
    """Fields that keep their defaults."""
    arguments: Mapping[str, Any] = field(default_factory=dict)
    """Annotated types that replace a field's. One that names no field is for `show`."""


_OneAgent = Annotated[
    str, AfterValidator(lambda agent: (agent,)), Field(description="The recipient's id or name.")
]
_SomeAgents = Annotated[
    list[str],
    Field(min_length=1, description="The recipients' ids or names."),
    AfterValidator(tuple),
]
_AttentionOnly = Annotated[
    bool, Field(default=False, description="Only the agents that someone should look at.")
]
_NO_WAITING = " It returns at once, and any reply comes later as a message."
_ForParents = partial(
    Tool, callers=(Caller,), shown_to=lambda asker: asker.may_delegate, own_id="agent"
)

TOOLS = (
    Tool("list_groups", ListGroups, views.groups, callers=(Operator,), read_only=True),
    Tool(
        "list_members",
        GetGroup,
        views.members,
        "List the group's agents, with their ids, names and roles. The lead comes first.",
        read_only=True,
    ),
    Tool(
        "list_agent_statuses",
        GetGroup,
        views.statuses,
        "Show which of the group's agents work, which wait and why, and their last progress.",
        read_only=True,
        arguments={"attention_only": _AttentionOnly},
    ),
    Tool("get_agent_status", GetAgent, views.detail, read_only=True),
    Tool("report_progress", ReportProgress, views.recorded, callers=(Caller,), own_id="agent"),
    Tool(
        "send_dm",
        SendMessage,
        views.sent,
        "Send a message to one other agent of the group." + _NO_WAITING,
        own_id="sender",
        arguments={"to": _OneAgent},
    ),
    Tool(
        "send_multicast",
        SendMessage,
        views.sent,
        "Send one message to several other agents of the group." + _NO_WAITING,
        own_id="sender",
        arguments={"to": _SomeAgents},
    ),
    Tool(
        "broadcast_group",
        SendMessage,
        views.sent,
        "Send one message to every other agent of the group." + _NO_WAITING,
        own_id="sender",
        omit=("to",),
    ),
    Tool(
        "ask_user",
        AskQuestion,
        views.asked,
        callers=(Caller,),
        shown_to=lambda asker: not asker.root,
        own_id="agent",
    ),
    Tool("start_job", StartJob, views.job, callers=(Caller,), own_id="agent"),
    Tool("get_job", GetJob, views.job, callers=(Caller,), read_only=True, own_id="agent"),
    Tool("stop_job", StopJob, views.job, callers=(Caller,), own_id="agent"),
    Tool("hand_over", HandOver, views.sent, callers=(Caller,), own_id="sender"),
    _ForParents(
        "create_subtask",
        CreateSubtask,
        views.created,
        omit=("parent", "checkout", "isolated", "documents", "data"),
    ),
    _ForParents("list_subtasks", ListSubtasks, views.subtasks, read_only=True, omit=("parent",)),
    _ForParents("get_subtask", GetSubtask, views.subtask, read_only=True),
    _ForParents("await_subtasks", AwaitSubtasks, views.awaited),
    _ForParents("cancel_subtask", CancelSubtask, views.subtask),
    Tool(
        "complete_subtask",
        CompleteSubtask,
        views.completed,
        callers=(Caller,),
        shown_to=lambda asker: asker.root is not None,
        own_id="agent",
    ),
)
