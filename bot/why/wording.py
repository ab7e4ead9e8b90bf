"""The sentences of `crewline why`. No I/O."""

from collections.abc import Collection, Sequence

from crewline.bot.intake import Happening, Kind
from crewline.bot.publish.wording import cause_of
from crewline.runner.decisions.values import Decision
from crewline.runner.masking import mask_secrets
from crewline.runner.pausing.commands import Pause
from crewline.runner.phrases import clipped
from crewline.runner.values import HUB, Cause, Group, Task, TaskState

_OUTCOMES = {
    None: "It is stored, and waits for what came before it in its thread.",
    "ran": "It is an operator's command.",
    "ran before": "Not run again: a comment runs once, whatever an edit adds. Write a new one.",
    "mistyped": "Not run: it is nearly a command, so it got a suggestion.",
    "late": "Held: it was found days late, or after a restore. `/crew confirm` runs it.",
    "ignored": "Ignored: {reason}.",
    "refused": "Refused, with no reply: {reason}.",
    "undecided": "Not run: {reason}.",
}
_CALLS = {
    "open": "is being carried out",
    "done": "was carried out",
    "failed": "failed, and the reply says why",
    "withdrawn": "was withdrawn by `/crew cancel` or `/crew stop`, while it waited for a machine",
    "over_cap": "was not run: the thread is at `github.tasks_per_thread_hour`",
}
_REACTIONS = {"eyes": "👀", "rocket": "🚀", "confused": "😕"}


def arrival(text: Happening, secrets: Collection[str]) -> str:
    if text.kind is Kind.DELETED:
        return "It was deleted."
    user = text.actor or text.author
    who = f"{user.login} (id {user.id})" if user else "A deleted account"
    excerpt = _excerpt(mask_secrets(text.body, secrets))
    if text.kind.is_trigger:
        return f"A {text.kind.replace('_', '-')} for {who} asks: {excerpt}"
    did = "edited" if text.edited else "wrote"
    return f"{who} {did} the {text.kind.replace('_', ' ')}: {excerpt or '(no text)'}"


def outcome(text: Happening, outcome: str | None, reason: str | None) -> str:
    said = _OUTCOMES.get(outcome, f"{outcome}: {{reason}}.").format(reason=reason)
    if outcome == "refused" and text.actor:
        said += f" It came from {text.actor.login}, and `github.operators` says who may command."
    return said


def call(verb: str, state: str) -> str:
    return f"`/crew {verb}` {_CALLS[state]}."


def ended(task: Task) -> str:
    if task.state is TaskState.FAILED:
        cause = cause_of(task.cause or Cause.INTERNAL, task.integration or "")
        return f"Task {task.id} failed: {cause}. `crewline tasks show {task.id}` has the details."
    return f"Task {task.id} {'is done' if task.state is TaskState.DONE else 'was cancelled'}."


def unfinished(task: Task, group: Group, asked: Sequence[Decision], pauses: Sequence[Pause]) -> str:
    if pauses := [each for each in pauses if each.runner in (None, group.runner or HUB)]:
        reason = f" ({pauses[0].reason})" if pauses[0].reason else ""
        what = f"work on `{pauses[0].runner}`" if pauses[0].runner else "all work"
        return f"Task {task.id} waits, as {what} is paused{reason}."
    if task.cause:
        return f"Task {task.id} is on hold: {cause_of(task.cause, task.integration or '')}."
    if number := next((each.number for each in asked if each.agent == task.agent), None):
        return f"Task {task.id} waits for decision {number}. See `crewline decisions`."
    if task.waiting:
        return f"Task {task.id} waits for a job or a subtask."
    if task.state is TaskState.RUNNING:
        return f"Task {task.id} is running. `crewline logs {task.agent}` shows its screen."
    ahead = (each for each in group.open_tasks if each.agent == task.agent and each.id < task.id)
    awaited = task.queued_for or next((f"task {each.id}" for each in ahead), "its agent to start")
    return f"Task {task.id} waits for {awaited}."


def name_of(key: str, reaction: str) -> str:
    if reaction:
        return f"The reaction {_REACTIONS.get(reaction, reaction)}"
    return "The notice that it is on hold" if key.startswith("comment:held:") else "The reply"


def write(row: int, what: str, state: str, error: str | None) -> str:
    match state:
        case "sent":
            return f"{what} is on GitHub."
        case "shed":
            return f"{what} was dropped, for GitHub's limits or since the reply was refused."
        case "refused":
            return f"{what} was refused, and is kept as row {row} of the outbox. {error}"
    return f"{what} is not on GitHub yet: {error or 'it waits for its turn.'}"


def _excerpt(text: str) -> str:
    return clipped(" ".join(text[:1000].split()), 80)
