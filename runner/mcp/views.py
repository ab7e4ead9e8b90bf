"""What tools answer. Models read it, so empty fields are left out and times are ages."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from crewline.runner.jobs.values import Job
from crewline.runner.messages.values import Sent
from crewline.runner.subtasks.values import Awaited, Subtask
from crewline.runner.values import Agent, AgentDetail, Group, Progress, TaskState

View = dict[str, Any]


@dataclass(frozen=True)
class Call:
    agent: str | None
    """The caller's id. An operator has none."""
    arguments: Mapping[str, Any]


def groups(found: Sequence[Group], _call: Call) -> View:
    return {"groups": [{"id": g.id, "title": g.title, "agents": len(g.agents)} for g in found]}


def members(group: Group, call: Call) -> View:
    return {"group": group.id, "members": [_member(agent, call) for agent in group.agents]}


def statuses(group: Group, call: Call) -> View:
    everyone = not call.arguments.get("attention_only")
    agents = [_status(agent, call) for agent in group.agents if everyone or agent.attention]
    return {"group": group.id, "paused": group.paused, "agents": agents}


def detail(found: AgentDetail, call: Call) -> View:
    transitions = [
        _filled(activity=change.activity, reason=change.reason, seconds_ago=_age(change.at))
        for change in found.transitions
    ]
    waiting = found.waiting_messages
    return {**_status(found.agent, call), "waiting_messages": waiting, "transitions": transitions}


def recorded(_result: None, _call: Call) -> View:
    return {"recorded": True}


def asked(_decision: object, _call: Call) -> View:
    return {"asked": True, "next": "End your turn. The answer comes as your next task."}


def sent(message: Sent, _call: Call) -> View:
    recipients = [_filled(**vars(recipient)) for recipient in message.recipients]
    return {**vars(message), "recipients": recipients}


def job(found: Job, _call: Call) -> View:
    return _filled(
        job=found.id,
        state=found.state,
        for_seconds=_age(found.started_at) - _age(found.ended_at or time.time()),
        exit_status=found.exit_status,
        reason=found.reason,
        log=found.log or None,
    )


def created(found: Subtask, _call: Call) -> View:
    return {**_subtask(found), "next": "Go on with your own part, or end your turn to wait."}


def subtasks(found: Sequence[Subtask], _call: Call) -> View:
    return {"subtasks": list(map(_subtask, found))}


def subtask(found: Subtask, _call: Call) -> View:
    files = [_filled(**vars(file)) for file in found.evidence]
    outcome = _filled(
        result=found.task.result, commits=found.commits, files=files or None, problem=found.problem
    )
    return _subtask(found) | (outcome if found.is_ready else {})


def awaited(found: Awaited, call: Call) -> View:
    if found.is_over:
        return {"subtasks": [subtask(each, call) for each in found.subtasks]}
    return {**subtasks(found.subtasks, call), "next": "End your turn. The outcome wakes you."}


def completed(_result: None, _call: Call) -> View:
    return {"recorded": True, "next": "End your turn."}


def _subtask(found: Subtask) -> View:
    task = found.task
    is_being_saved = task.state is TaskState.DONE and not found.is_ready
    return _filled(
        subtask=task.id,
        parent=task.parent,
        title=task.summary,
        state="waiting" if task.waiting else "finishing" if is_being_saved else task.state,
        cause=task.cause,
        role=found.role,
        integration=task.integration,
    )


def _member(agent: Agent, call: Call) -> View:
    return _filled(
        id=agent.id,
        name=agent.name,
        you=agent.id == call.agent or None,
        role=agent.role and agent.role.id,
        description=(agent.role and agent.role.description) or None,
        integration=agent.integration,
        activity=agent.activity,
    )


def _status(agent: Agent, call: Call) -> View:
    return _filled(
        id=agent.id,
        name=agent.name,
        you=agent.id == call.agent or None,
        activity=agent.activity,
        for_seconds=_age(agent.since),
        reason=agent.reason,
        attention=agent.attention,
        running=agent.running,
        exit_status=agent.exit_status,
        progress=agent.progress and _progress(agent.progress),
    )


def _progress(progress: Progress) -> View:
    return _filled(**{**vars(progress), "at": None, "todos": None}, seconds_ago=_age(progress.at))


def _age(moment: float) -> int:
    return max(0, round(time.time() - moment))


def _filled(**fields: object) -> View:
    return {name: value for name, value in fields.items() if value is not None}
