"""How each answer is printed. `app/operations.py` names these functions."""

import time
from collections import Counter
from collections.abc import Callable, Iterable
from typing import Any

from crewline.app.cli import (
    board,
    decision_views,
    host_views,
    memory_views,
    message_views,
    observe_views,
    plugins,
    pull_views,
    review_views,
    runner_views,
    runtime_views,
    subtasks,
    supervised,
    task_views,
    team_views,
    transcript_views,
)
from crewline.app.cli.client import Json
from crewline.app.cli.layout import INDENT, fit, paint, paragraph, table, words
from crewline.app.terminal import inert

Lines = Iterable[str]

_PREVIEW_LINES = 4

FAILED: dict[str, Callable[[Any], bool]] = {
    "start": lambda answer: answer["outcome"] == "failed",
    "starts": lambda answer: any(each["outcome"] == "failed" for each in answer),
    "sent": lambda answer: any(each["state"] == "dead" for each in answer["recipients"]),
    "service": lambda answer: answer["state"] == "failed",
    "plugin": lambda answer: answer["state"] == "failed",
    "plugin_list": lambda answer: any(each["faults"] for each in answer),
    "config_state": lambda answer: answer["problem"] is not None,
}
"""The answers that make the exit status 1, by view."""

pauses = observe_views.pauses
resumed = observe_views.resumed
story = observe_views.story
task_list = task_views.task_list
task_detail = task_views.task_detail
transcript_list = transcript_views.sessions
mentions = transcript_views.hits
task_places = transcript_views.places
explanation = task_views.explanation
review = review_views.review_detail
pull = pull_views.pull_detail
pull_list = pull_views.pull_list
account = memory_views.account
hits = memory_views.hits
dropped = memory_views.dropped
audiences = memory_views.audiences
rebuilding = memory_views.rebuilding
task_memory = memory_views.given
runners = runner_views.runners
runner = runner_views.runner
invitation = runner_views.invitation
inbox = runtime_views.inbox
outbox = runtime_views.outbox
dead_letters = runtime_views.dead_letters
budget = runtime_views.budget
spending = runtime_views.spending
declared = team_views.declared
instruction_files = team_views.instruction_files
instructions = team_views.instructions
diff_page = team_views.diff_page
hosts = host_views.hosts
revoked = host_views.revoked
decisions = decision_views.decisions
decision = decision_views.decision
sent = message_views.sent
messages = message_views.messages
message = message_views.message
unread = message_views.unread
cleared = message_views.cleared


def group(answer: Json, width: int) -> Lines:
    return board.whole_group(answer, width, time.time())


def group_list(answer: list[Json], width: int) -> Lines:
    if not answer:
        return ["No groups yet. `crewline group add <id>` makes one."]
    if answer[0]["runner"]:
        placed = [
            (each["id"], each["title"], board.machine(each), _census(each)) for each in answer
        ]
        return table(placed, width, ("GROUP", "TITLE", "RUNNER", "AGENTS"))
    rows = [(each["id"], each["title"], _census(each)) for each in answer]
    return table(rows, width, ("GROUP", "TITLE", "AGENTS"))


def stopped_group(answer: list[Json], width: int) -> Lines:
    yield "Stopped. The agents' sessions and work are kept."
    yield from board.tasks(answer, width, time.time(), _PREVIEW_LINES)


def changes(answer: Json, width: int) -> Lines:
    text = f"{answer['files']}\n\n{answer['patch']}" if answer["files"] else "Nothing has changed."
    return map(inert, text.split("\n"))


def undone(answer: Json, width: int) -> Lines:
    yield fit(f"The workspace is back to before: {answer['summary']}", width)
    yield from map(inert, answer["files"].splitlines())
    yield f"What was there is kept on {answer['ref']}."


def agent(answer: Json, width: int) -> Lines:
    yield fit(f"{board.label(answer)} is {answer['activity']}.", width)
    if answer["reason"]:
        yield from paragraph(answer["reason"], width, INDENT)


def agent_detail(answer: Json, width: int) -> Lines:
    return board.whole_agent(answer, width, time.time())


def start(answer: Json, width: int) -> Lines:
    return starts([answer], width)


def starts(answer: list[Json], width: int) -> Lines:
    if not answer:
        yield "The group has no agents."
    rows = [(each["agent"], board.state_cell(words(each["outcome"]))) for each in answer]
    for each, line in zip(answer, table(rows, width), strict=True):
        yield line
        if each["detail"]:
            yield from paragraph(each["detail"], width, INDENT * 2)


def screen(answer: str, width: int) -> Lines:
    return [inert(answer)]


def task(answer: Json | None, width: int) -> Lines:
    if answer is None:
        return ["No task is open."]
    return paragraph(f"Task {answer['id']} for {answer['agent']} is {answer['state']}.", width)


def jobs(answer: list[Json], width: int) -> Lines:
    return supervised.jobs(answer, width, time.time()) if answer else ["No jobs."]


def job(answer: Json, width: int) -> Lines:
    yield from jobs([{**answer, "log": ""}], width)
    if answer["reason"]:
        yield from paragraph(f"Cut short, as {answer['reason']}.", width, INDENT)
    if answer["log"]:
        yield inert(f"\n{answer['log']}")


def subtask_list(answer: list[Json], width: int) -> Lines:
    tasks = [each["task"] for each in answer]
    return subtasks.listed(tasks, width, time.time()) if tasks else ["No subtasks."]


def subtask(answer: Json, width: int) -> Lines:
    return subtasks.whole(answer, width, time.time())


def evidence(answer: Json, width: int) -> Lines:
    return subtasks.file(answer)


def services(answer: list[Json], width: int) -> Lines:
    if not answer:
        return ["No services. Declare one under `services` in config.yaml."]
    return supervised.services(answer, width, time.time())


def service(answer: Json, width: int) -> Lines:
    return services([answer], width)


def threads(answer: list[Json], width: int) -> Lines:
    if not answer:
        return ["No issue or pull request has had a command."]
    rows = [
        (each["name"], each["group"], "open" if each["is_open"] else "closed", each["title"])
        for each in answer
    ]
    return table(rows, width, ("THREAD", "GROUP", "STATE", "TITLE"))


def role(answer: Json, width: int) -> Lines:
    return roles([answer], width)


def roles(answer: list[Json], width: int) -> Lines:
    if not answer:
        return ["No roles yet. `crewline role add <id>` makes one."]
    rows = [(each["id"], board.role_cell(each), each["description"]) for each in answer]
    return table(rows, width, ("ROLE", "SHOWN AS", "DESCRIPTION"))


def plugin_list(answer: list[Json], width: int) -> Lines:
    return plugins.lines(answer, width) if answer else ["No plugin is installed."]


def plugin(answer: Json, width: int) -> Lines:
    return plugins.lines([answer], width)


def config_state(answer: Json, width: int) -> Lines:
    if answer["problem"] is None:
        return [inert(f"{answer['file']} is in use as it is saved.")]
    return [
        paint("config.yaml is not in use as it is saved", "yellow", bold=True),
        *paragraph(answer["problem"], width, INDENT),
    ]


def _census(group: Json) -> str:
    activities = Counter(agent["activity"] for agent in group["agents"])
    census = ", ".join(f"{number} {activity}" for activity, number in activities.items())
    return (census or "none") + (" (paused)" if group["paused"] else "")
