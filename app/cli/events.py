"""`crewline events`."""

import json
from collections.abc import Iterable
from contextlib import suppress
from typing import Annotated

import typer

from crewline.app.cli import client, following, names
from crewline.app.cli.client import Json
from crewline.app.cli.layout import columns, fit
from crewline.app.home import Home

_SENTENCES = {
    "TaskQueued": "task {task[id]} queued: {task[summary]}",
    "TaskStarted": "task {task[id]} started by {task[agent]}",
    "TaskHeld": "task {task[id]} held: {detail}",
    "TaskEnded": "task {task[id]} {task[state]}: {task[result]}",
    "AgentChanged": "{agent[name]} is {agent[activity]}: {agent[reason]}",
    "DecisionOpened": "decision {decision[number]}, {decision[kind]}: {decision[text]}",
    "DecisionSettled": "decision {decision[number]} is {decision[state]}",
    "PromptOpened": "{agent[name]} asks: {prompt}",
    "SessionLost": "{agent[name]} lost its session, and began a new one",
    "LoginRestored": "the login of {integration} was damaged or replaced, and has been put back",
    "MessageSent": "#{number} from {sender} to {to}: {summary}",
    "DeliveryEnded": "#{number} to {recipient[agent]} {recipient[state]}: {recipient[detail]}",
    "JobChanged": "job {job[id]} {job[state]}: {job[command]}",
    "TaskWaits": "task {task_id} waits for a job",
    "BellRang": "{task[agent]} rang its bell in task {task[id]}",
    "MessagesCleared": "messages cleared",
    "MessagesRead": "messages read",
    "GroupPaused": "paused, as {agents} went on answering each other",
    "PauseChanged": "all work is paused: {paused}",
    "GroupMoved": "moved from {origin} to {target}",
    "RunnerChanged": "the runner {runner} is {state}",
    "GroupChanged": "group changed",
}


def events(
    group: Annotated[
        str | None,
        typer.Argument(help="Only this group's.", autocompletion=names.completer("group")),
    ] = None,
    after: Annotated[
        int | None, typer.Option(help="Begin after the event with this id. 0 gives them all.")
    ] = None,
    follow: Annotated[
        bool, typer.Option(help="Wait for new events, or print the stored ones and end.")
    ] = True,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object a line.")] = False,
) -> None:
    """Print each event as it happens, until Ctrl+C."""
    home = Home.find()
    client.require_service(home)
    news: Iterable[Json | None] = following.follow(home, after, group)
    if not follow:
        stored = client.events(home, after=after or 0, group=group, follow="false")
        news = (event for _, event in stored)
    with suppress(KeyboardInterrupt):
        for event in filter(None, news):
            print(json.dumps(event) if as_json else describe(event, columns()), flush=True)


def describe(event: Json, width: int) -> str:
    sentence = _SENTENCES.get(event["kind"], "{kind}").format_map(_readable(event))
    head = f"{event['id']:>5}  {event['group']}  "
    return head + fit(sentence.removesuffix(": "), max(min(width - len(head), 300), 20))


def _readable(values: Json) -> Json:
    def convert(value: object) -> object:
        if isinstance(value, dict):
            return _readable(value)
        if isinstance(value, list):
            return ", ".join(map(str, value))
        return "" if value is None else value

    return {name: convert(value) for name, value in values.items()}
