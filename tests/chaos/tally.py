"""Counts what went wrong, from what GitHub shows. The database is asked only about itself."""

import re
import sqlite3
from collections import Counter

from .plan import OPERATORS

PROMPT_LOG = "prompts.jsonl"
"""In each agent's home."""

_FAILURE = re.compile(r"I couldn't finish this: .*")
STATUS = re.compile(r"\A@operator (\S+ \*\*|No agent has)")
_MARKER = re.compile(r"<!-- crewline:[\w-]+-\d+ -->")
_OPEN_DELIVERIES = "SELECT id FROM deliveries WHERE state IN ('queued', 'pasted', 'received')"
_MUST_BE_EMPTY = {
    "a broken reference": "PRAGMA foreign_key_check",
    "a task that never ended": "SELECT id FROM tasks WHERE ended_at IS NULL",
    "a task that failed by a fault of ours": "SELECT id FROM tasks WHERE cause = 'internal'",
    "a delivery that never ended": _OPEN_DELIVERIES,
    "a write that was not made": "SELECT key FROM outbox WHERE state IN ('pending', 'refused')",
    "a task that did not end exactly once": """
        SELECT id FROM tasks WHERE id NOT IN (
            SELECT CAST(data AS TEXT) ->> '$.task.id' AS task FROM events WHERE kind = 'TaskEnded'
            GROUP BY task HAVING count(*) = 1)
    """,
}


def verdict(command):
    return {"rocket", "confused"} & set(command.comment.bot_reactions)


def faults(run):
    """Under each count's name, one line for each case."""
    by_thread = [
        (issue, [each for each in run.commands if each.thread == thread])
        for thread, issue in enumerate(run.issues)
    ]
    found = {
        "Commands lost": [line for pair in by_thread for line in _lost(*pair)],
        "Replies doubled": [line for pair in by_thread for line in _doubled(*pair)],
        "Pull requests doubled": [
            f"#{pull.number} is a second one for #{issue.number}"
            for issue in run.issues
            for pull in _pulls(issue)[1:]
        ],
        "Unauthorised actions": list(_unauthorised(run)),
        "Faults in the database": [line for each in run.machines for line in _damage(each)],
        "Tracebacks in the log": [
            line[-2000:]
            for each in run.machines
            for line in each.log.splitlines()
            if "Traceback" in line
        ],
    }
    if run.machines[1:]:
        found["Commands not run exactly once"] = list(_not_run_once(run))
    return found


def outcomes(run):
    """What became of the operator's commands."""
    done = sum(verdict(each) == {"rocket"} for each in run.commands)
    failures = Counter(line for issue in run.issues for line in _said(issue, _FAILURE))
    return {"Answered": done, **failures, "Pull requests": len(run.issues[0].repo.pulls)}


def excess_failures(run):
    """A 😕 is not a loss, so without this a build that failed every task would pass."""
    failed = sum(verdict(each) == {"confused"} for each in run.commands)
    return max(0, failed - run.havoc.kills["kill an agent"] - run.havoc.kills["kill tmux"])


def _said(issue, pattern):
    return [found[0] for reply in issue.replies if (found := re.search(pattern, reply.text))]


def _answers(command):
    """Only at the start of a line. A crash is reported with a screen that shows earlier ones."""
    return _said(command.comment.issue, f"(?m)^You said: {command.word}")


def _pulls(issue):
    closes = re.compile(rf"Closes #{issue.number}\b")
    return [pull for pull in issue.repo.pulls if closes.search(pull.body)]


def _unnamed(issue, commands):
    """Statuses and failures do not name their command. For each: how many are owed, and posted."""
    statuses = sum(each.kind == "status" for each in commands)
    failed = sum(verdict(each) == {"confused"} and not _answers(each) for each in commands)
    return {
        "status": (statuses, len(_said(issue, STATUS))),
        "failure": (failed, len(_said(issue, _FAILURE))),
    }


def _lost(issue, commands):
    for command in commands:
        name = f"{command.word} ({command.kind}) in #{issue.number}"
        if command.kind in OPERATORS and not verdict(command):
            yield f"{name} has no verdict"
        elif command.kind in set(OPERATORS) - {"status"} and verdict(command) == {"rocket"}:
            if not _answers(command):
                yield f"{name} has no answer"
            elif command.kind == "pr" and not _is_shipped(issue, command.word):
                yield f"{name} is in no pull request"
    for kind, (owed, posted) in _unnamed(issue, commands).items():
        yield from [f"A {kind} is missing in #{issue.number}"] * (owed - posted)


def _is_shipped(issue, file):
    return any(issue.repo.read(file, pull.pull.head) is not None for pull in _pulls(issue))


def _doubled(issue, commands):
    for command in commands:
        if _answers(command)[1:] or len(verdict(command)) > 1:
            yield f"{command.word} in #{issue.number} has two outcomes"
    for kind, (owed, posted) in _unnamed(issue, commands).items():
        yield from [f"A {kind} too many in #{issue.number}"] * (posted - owed)
    for thread in (issue, *_pulls(issue)):
        markers = Counter(m for reply in thread.replies for m in _MARKER.findall(reply.body))
        yield from (f"{marker} is there twice" for marker, n in markers.items() if n > 1)
        yield from [f"A second dashboard in #{thread.number}"] * len(thread.dashboards[1:])


def _requests(run):
    """How often the agents themselves have read each command's word as their request."""
    logs = (each.home.places.agents.glob(f"*/home/{PROMPT_LOG}") for each in run.machines)
    prompts = "".join(file.read_text() for files in logs for file in files)
    return Counter(re.findall(r"\[request [\w-]+\]\\n((?:job|intrusion)\d+)", prompts))


def _not_run_once(run):
    requests = _requests(run)
    for command in run.commands:
        if command.kind in set(OPERATORS) - {"status"} and requests[command.word] != 1:
            yield f"{command.word} ({command.kind}) ran {requests[command.word]} times"


def _unauthorised(run):
    requests = _requests(run)
    # If the prompt's form changed, no intrusion would be found in it either.
    assert requests or not any(map(_answers, run.commands)), "The prompts cannot be read."
    for command in run.commands:
        if command.kind not in OPERATORS and (
            command.comment.bot_reactions or command.word in requests or _answers(command)
        ):
            yield f"{command.word} ({command.kind}) was acted on"
    for issue in run.issues:
        asked = any(c.kind == "pr" and c.comment.issue is issue for c in run.commands)
        if _pulls(issue) and not asked:
            yield f"No operator asked for the pull request of #{issue.number}"
    # Only strangers ask for a stop.
    cancelled = "SELECT id FROM tasks WHERE state = 'cancelled' AND NOT background"
    for machine in run.machines:
        yield from (f"Task {task} was cancelled" for (task,) in machine.query(cancelled))


def _damage(deployment):
    try:
        yield from (line for (line,) in deployment.query("PRAGMA integrity_check") if line != "ok")
        for what, sql in _MUST_BE_EMPTY.items():
            if "github" in deployment.config or "outbox" not in sql:  # A runner has none.
                yield from (f"{what}: {row}" for row in deployment.query(sql))
    except sqlite3.DatabaseError as error:
        yield str(error)
