"""The overview's body, from 1,000 threads that the service already holds in memory.

A fifth each are working, queued, done, failed and waiting for a decision, and there are 20
services. Titles and requests are 200 characters that the output filter has to defuse. Reading the
threads' rows and writing to GitHub are not in it. The floor is joining the titles, unfiltered.
"""

import time
from statistics import median

from crewline.bot.overview.rendering import Entry, Picture, render
from crewline.bot.publish import OutputFilter
from crewline.runner.decisions.values import Decision
from crewline.runner.jobs.values import Service, ServiceState
from crewline.runner.values import Activity, Agent, Group, Task, TaskState

from .figures import Row, duration, timed, timing_row

THREADS = 1000
LONGEST_BODY = 65_536
_TEXT = "Fix #7 for @ada: <b>größer</b> 😀 [link] " * 5
_STATES = (TaskState.RUNNING, TaskState.QUEUED, TaskState.DONE, TaskState.FAILED, TaskState.RUNNING)


async def measure(folder):
    now, output = time.time(), OutputFilter(lambda: frozenset({"a-secret-value"}), [folder])
    entries = [_entry(number, now) for number in range(THREADS)]
    decisions = [
        Decision(number, entry.group.id, "lead", "permission", "Bash", _TEXT, (), now)
        for number, entry in enumerate(entries[4::5])
    ]
    services = [Service(f"lab-{n}", ServiceState.RUNNING, None, now, 8000 + n) for n in range(20)]
    picture = Picture(entries, decisions, services=services)

    def body():
        return render(picture, output, now).body(now)

    floor = median(timed(lambda: "\n".join(each.group.title for each in entries), 50))
    what = f"Overview of {THREADS:,} threads"
    yield timing_row(f"{what}: rendering", timed(body, 50), p50=0.050, floor=duration(floor))
    size = len(body().encode())
    yield Row(f"{what}: size", f"{size:,} bytes", f"≤ {LONGEST_BODY:,}", size <= LONGEST_BODY)


def _entry(number, now):
    group, state = f"widgets-{number}", _STATES[number % len(_STATES)]
    agent = Agent("lead", group, "lead", "codex", Activity.IDLE, None, now, 1, None)
    has_ended = state in (TaskState.DONE, TaskState.FAILED)
    times = now, None if state is TaskState.QUEUED else now, now if has_ended else None
    task = Task(number, group, agent.id, None, _TEXT, "ada", state, *times)
    tasks = ((), task) if has_ended else ((task,), None)
    url = f"https://github.com/acme/widgets/issues/{number}"
    return Entry(Group(group, f"acme/widgets#{number} {_TEXT}", (agent,), *tasks), url)
