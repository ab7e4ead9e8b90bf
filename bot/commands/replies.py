"""What the bot says to a command. Arguments that hold others' text have passed the filter."""

import re
from collections.abc import Sequence

from crewline.bot.commands.parsing import PREFIX, NearMiss
from crewline.bot.publish.wording import mentions

NOTHING_TO_DO = "Say what to do after the command, as in `/crew do add a JSON flag`."
NOTHING_TO_CANCEL = "No task is open here, so there is nothing to cancel."
WHILE_WAITING = "Meanwhile `/crew status` answers, and `/crew stop` withdraws what waits."
NOTHING_TO_STOP = "No agent has worked here, so there is nothing to stop."
OUR_FAULT = (
    "Crewline hit a fault of its own on this command. The service's log has the details."
    " Send the command again to retry."
)
CHOICE_FAILED = (
    "The task did not start, because its agents could not be set up. Choose them in a new comment,"
    " and ask again."
)
TEST_TITLE = "Crewline is ready"


def to(login: str, text: str) -> str:
    return f"@{login} {text}"


def did_you_mean(miss: NearMiss) -> str:
    question = f"Did you mean `{miss.meant}`?"
    if miss.meant == PREFIX:
        return f"{question} Edit your comment, or write a new one."
    as_work = miss.typed.replace(PREFIX, f"{PREFIX} do", 1)
    return f"{question} If it is work for the agent, write `{as_work}`."


def waits_for_runner(runner: str | None) -> str:
    if runner is None:
        return "This waits until the work has moved to another machine, as do later comments here."
    return (
        f"This waits for the runner `{runner}`, which is not connected. It runs once that is back"
        " or the work has moved, and so do later comments here, in order."
    )


def withdrawn(urls: Sequence[str]) -> str:
    """A request that no comment made, such as a schedule's, may have no address."""
    requests = "".join(f"\n- {url or 'A request'}" for url in urls)
    return f"Withdrawn while waiting for a machine:{requests}"


def without_runners_names(text: str) -> str:
    """For a public thread."""
    return re.sub(r"\b([Tt]he runner) `[^`]+`", r"\1", text)


def usage(form: str, example: str) -> str:
    return f"The command is `{PREFIX} {form}`, as in `{PREFIX} {example}`."


def cancelled(summary: str, waiting: int) -> str:
    rest = f"Tasks still open: {waiting}." if waiting else "The agent keeps its session and work."
    return f"Cancelled: {summary}\n\n{rest}"


def already_ended(summary: str) -> str:
    return f"This task is no longer open: {summary}"


def stopped(summaries: Sequence[str], *, newer_work: bool = False) -> str:
    opening = (
        "The agent goes on with work that came after this command."
        if newer_work
        else "Stopped. The work is kept, and your next request resumes the session."
    )
    tasks = "".join(f"\n- {summary}" for summary in summaries)
    return f"{opening}\n\nNo longer open:{tasks}" if tasks else opening


def over_cap(cap: int) -> str:
    return (
        f"This thread has had {cap} tasks within an hour, which is its limit, so this one did not"
        " start. Until the hour has passed, further requests get only a 😕. Send them again then,"
        " or raise `github.tasks_per_thread_hour`."
    )


def too_many(limit: int) -> str:
    return f"A comment can hold {limit} commands. This one has more, so none ran. Split it up."


def pushed_since(commit: str) -> str:
    return (
        "Code from outside may have been pushed after your command, so nothing was checked out."
        f" Look at {commit[:12]}, then send the command again in a new comment."
    )


def refused_by_github(cause: str) -> str:
    return f"{cause}. Run `crewline doctor` to check the App's access, then send the command again."


def test_issue(logins: Sequence[str]) -> str:
    return (
        f"{mentions(logins)}If this reached your phone, so will your agents' answers.\n\n"
        "Comment `/crew help` to see the commands, or `/crew say hello` to start an agent."
    )
