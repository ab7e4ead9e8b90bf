"""What tools answer. Models read it, so empty fields are left out and times are ages."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from crewline.runner.values import Agent, AgentDetail, Group, Job, Progress, Sent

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
