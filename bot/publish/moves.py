"""What a thread is told of its group's machine. A public one learns no machine's name. No I/O."""

import time

from crewline.bot.publish.wording import Notice, took
from crewline.runner.events import GroupMoved
from crewline.runner.phrases import count

ABSENT = {
    "away": "🟠 **Its machine is away.** This is as it was last seen, and requests wait.",
    "lost": "🔴 **Its machine is lost.** Requests wait until that is back, or the work is moved.",
}


def moved(event: GroupMoved, *, private: bool) -> Notice:
    route = f"from `{event.origin}` to `{event.target}`" if private else "to another machine"
    facts = [
        "The agents go on in new sessions, with a brief of the conversation so far.",
        _files(event),
    ]
    if event.restarted:
        facts.append(
            f"Started again: {count(event.restarted, 'task')} that had begun. Jobs and subtasks"
            " were ended."
        )
    if waiting := event.tasks - event.restarted:
        facts.append(f"Taken along: {count(waiting, 'task')} that had yet to begin.")
    if event.withdrawn:
        facts.append(f"Withdrawn: {count(event.withdrawn, 'open decision')}.")
    headline = f"This work has moved {route}."
    if event.origin == event.target:
        headline = "This work has been set up again, since its machine no longer had it."
    return Notice(headline, "\n".join(f"- {each}" for each in facts))


def _files(event: GroupMoved) -> str:
    if not event.has_clone:
        return "It had no clone, so any files in its own workspace **stayed behind**."
    if event.files_at is None:
        return "It has a new clone, so **whatever was not pushed is missing**."
    if event.is_whole:
        return "Commits and uncommitted files came along. Files that git ignores did not."
    age = took(max(time.time() - event.files_at, 0))
    return (
        f"The files are from a checkpoint of {age} ago. **Later changes are missing**, and so are"
        " files that git ignores."
    )
