"""One comment and its answer, shown as they happen."""

import time

from crewline.runner.errors import UserError

from . import project
from .screen import say, show_comment

_FOR_STANDIN = "/crew show me what it prints today\nrun: python3 widgets.py stock.csv"
_FOR_OWN_AGENT = "/crew add a --json flag"
_REACTION_SECONDS = 30
_ANSWER_SECONDS = 15 * 60


async def round_trip(deployment, *, own_agent, first=""):
    """Returns the issue. The comment starts with the lines `first`."""
    issue = await deployment.github.repo.open_issue(project.ISSUE_TITLE, project.ISSUE_BODY)
    say(f"\n{issue.repo.full_name}#{issue.number}: {issue.title}", "bold")
    began = time.monotonic()
    comment = await issue.comment(first + (_FOR_OWN_AGENT if own_agent else _FOR_STANDIN))
    show_comment(comment, "blue")
    try:
        await comment.gets_reaction("eyes", timeout=_REACTION_SECONDS)
        say(f"  👀 stored, after {time.monotonic() - began:.2f} s")
        await issue.next_reply(timeout=_ANSWER_SECONDS if own_agent else _REACTION_SECONDS)
        show_comment(issue.replies[0], "green")
        await comment.gets_reaction("rocket", timeout=_REACTION_SECONDS)
        say(f"  🚀 done, after {time.monotonic() - began:.2f} s")
    except AssertionError:
        raise UserError(
            f"The round trip did not finish. The service's log ends:\n{deployment.log_tail()}"
        ) from None
    return issue
