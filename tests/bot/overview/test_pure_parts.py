from dataclasses import replace
from datetime import UTC

import pytest

from crewline.bot.briefing.revisions import Revision
from crewline.bot.github import User
from crewline.bot.overview.rendering import Entry, Picture, is_past, render
from crewline.bot.overview.ticks import ticks_in
from crewline.bot.publish import OutputFilter, boxes, dashboard
from crewline.bot.publish.boxes import Box
from crewline.runner.decisions.values import Decision
from crewline.runner.jobs.values import Service, ServiceState
from crewline.runner.values import Activity, Agent, Cause, Group, Task, TaskState, Usage

NOW = 1_800_000_000
OUTPUT = OutputFilter(frozenset, [])
BOT, ADA, EVE = User(0, "crew[bot]", is_bot=True), User(1, "ada"), User(2, "eve")
BOXES = boxes.section([Box("Stop", "stop"), Box("Retry", "retry")])
OURS, NEWER = f"Working\n\n{BOXES}", f"Idle\n\n{BOXES}"


def tick(body, *labels):
    for label in labels:
        body = body.replace(f"[ ] {label}", f"[x] {label}")
    return body


STOP, BOTH = tick(OURS, "Stop"), tick(OURS, "Stop", "Retry")
FORGED = OURS.replace("/crew stop", "/crew undo")


@pytest.mark.parametrize(
    ("edits", "expected"),
    [
        ([(ADA, STOP), (BOT, NEWER)], ["ada stop 1"]),
        ([(BOT, NEWER), (ADA, STOP.replace("\n", "\r\n"))], ["ada stop 1"]),
        ([(ADA, STOP), (BOT, OURS), (ADA, STOP)], ["ada stop 1", "ada stop 2"]),
        ([(ADA, STOP), (BOT, OURS), (ADA, BOTH)], ["ada stop 1", "ada retry 1"]),
        ([(EVE, STOP), (ADA, BOTH)], ["eve stop 1", "ada retry 1"]),
        ([(ADA, BOTH)], []),
        ([(EVE, FORGED), (ADA, tick(FORGED, "Stop"))], []),
        ([(EVE, f"{STOP}\nmore"), (ADA, STOP)], []),
        ([(EVE, None), (ADA, STOP)], []),
    ],
)
def test_whose_ticks_count(edits, expected):
    history = [Revision(who, NOW, body) for who, body in [(BOT, OURS), *edits]]
    found = [f"{t.by.login} {t.command[6:]} {t.repeat}" for t in ticks_in(history, BOT.login)]
    assert found == expected


def test_a_box_in_a_log_is_no_box():
    assert boxes.commands(f"{OUTPUT.code(BOXES)}\n\n{boxes.section([])}") == []


def entry(number, state, text="Mend the parser", attention=None):
    id = f"widgets-{number}"
    agent = Agent("a", id, "lead", "codex", Activity.IDLE, None, NOW, 1, None, attention=attention)
    task = Task(number, id, "a", None, text, "ada", state, NOW)
    if state is not TaskState.QUEUED:
        task = replace(task, started_at=NOW)
    tasks = (task,), None
    if state in (TaskState.DONE, TaskState.FAILED):
        tasks = (), replace(task, ended_at=NOW, cause=Cause.CRASH)
    group = Group(id, f"acme/widgets#{number} {text}", (agent,), *tasks)
    return Entry(group, f"https://github.com/acme/widgets/issues/{number}")


@pytest.mark.parametrize("state", [TaskState.RUNNING, TaskState.DONE, TaskState.FAILED])
def test_a_group_is_past_just_when_it_has_no_line(state):
    one = entry(1, state)
    for now in (NOW + 86_400 * days for days in (0.5, 2, 8)):
        has_no_line = render(Picture([one]), OUTPUT, now) == render(Picture([]), OUTPUT, now)
        assert is_past(one.group, now) == has_no_line


def crowd(text="Mend the parser", threads=1000):
    states = (TaskState.RUNNING, TaskState.QUEUED, TaskState.DONE, TaskState.FAILED)
    return Picture(
        [entry(n, states[n % 4], text) for n in range(threads)],
        [Decision(n, f"widgets-{n * 4}", "a", "plan", "", text, (), NOW) for n in range(2)],
        {0: "https://github.com/acme/widgets/issues/0#issuecomment-1"},
        [Service(f"lab{n}", ServiceState.RUNNING, None, NOW, 80) for n in range(threads // 5)],
    )


@pytest.mark.parametrize("text", ["Mend it", "😀" * 500, "<@a>&" * 500])
def test_a_thousand_threads_fit_one_body(text):
    body = render(crowd(text), OUTPUT, NOW).body(NOW, UTC)
    assert len(body.encode()) < 60_000
    assert [line for line in body.splitlines() if line.startswith("###")] == [
        "### Needs you (252)",
        "### Working (248)",
        "### Queued (250)",
        "### Recently done (250)",
        "### Services (200)",
    ]
    assert "**Last seen** 15 Jan, 08:00 UTC\n\n<sub>The next update is due by 08:35." in body


def test_a_login_needs_you_and_a_closed_threads_failure_does_not():
    held = entry(1, TaskState.QUEUED, attention="codex is not logged in")
    closed = replace(entry(2, TaskState.FAILED), is_open=False)
    page = render(Picture([held, closed]), OUTPUT, NOW)
    assert "Needs you (1)" in page.needs
    assert "not logged in" in page.needs


def test_a_cost_that_leaves_out_an_agent_says_so():
    group = entry(1, TaskState.DONE).group
    usages = Usage(1000, 20, 11_000, cost=0.5), Usage(0, 5)
    group = replace(group, agents=tuple(replace(group.agents[0], usage=each) for each in usages))
    assert "12k in, 25 out · at least $0.50" in dashboard.render(group, OUTPUT, NOW, private=True)
    assert "$" not in dashboard.render(group, OUTPUT, NOW, private=False)
    replaced = dashboard.Surroundings(past=(Usage(3000, 5, cost=0.25),))
    shown = dashboard.render(group, OUTPUT, NOW, replaced, private=True)
    assert "15k in, 30 out · at least $0.75" in shown
