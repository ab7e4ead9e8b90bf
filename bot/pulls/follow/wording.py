"""What is said of follow-ups. No I/O."""

from crewline.bot.publish.filter import OutputFilter
from crewline.bot.publish.structure import fenced
from crewline.bot.publish.wording import folded
from crewline.bot.pulls.follow.rounds import Cause
from crewline.bot.pulls.values import Ending, Shipment
from crewline.runner.phrases import count, paragraphs

NO_PULL = "There is no open pull request here to fix. `/crew pr` opens one."
NOT_HERE = "A standing group serves this thread, and has no clone to mend the pull request in."
CLOSED = "This pull request is closed, so there is nothing to push to."
SUMMARIES = {
    Cause.ASKED: "Fix the pull request",
    Cause.CI: "Mend the failed CI",
    Cause.CONFLICTS: "Resolve the conflicts",
    Cause.REVIEW: "Answer the review",
    Cause.FINDINGS: "Mend the reviewer's findings",
}

_LEFT = {
    Cause.CI: "CI fails",
    Cause.CONFLICTS: "The branch has conflicts",
    Cause.FINDINGS: "The reviewer has findings",
}
_LONGEST_PATCH = 40_000


def out_of_rounds(cause: Cause, rounds: int) -> str:
    done = count(rounds, "round")
    return (
        f"{_LEFT[cause]}, and I have stopped after {done} of my own. How should I go on?"
        " Comment `/crew fix`, with a hint if you have one."
    )


def taken_over(number: int) -> str:
    return f"The work has moved on to #{number}. Comment `/crew fix` there."


def in_thread(shipment: Shipment, reply: str | None) -> str:
    """The agent's words, then what became of its commits."""
    if shipment.ending in (Ending.NO_CHANGE, Ending.ANSWERED):
        fate = "No change was made."
    elif shipment.ending not in (Ending.OPENED, Ending.UPDATED):
        fate = "Nothing was pushed."
    elif shipment.change and shipment.checkout and shipment.change.head != shipment.checkout.commit:
        fate = f"The branch is now at {shipment.change.head[:12]}."
    else:
        fate = "No commit was added."
    if reply is None:
        return f"{fate} The agent's answer to the whole review is in the conversation."
    return paragraphs(reply, f"<sub>{fate}</sub>")


def patch_part(patch: bytes, output: OutputFilter) -> str:
    """Only a patch that can be shown byte for byte is of any use."""
    text = patch.decode(errors="replace").removesuffix("\n")
    shown = fenced(text, "diff")
    is_exact = f"{text}\n".encode() == patch and f"\n{text}\n" in shown
    if len(patch) > _LONGEST_PATCH:
        return "The change is too large to show as a patch."
    if not is_exact or output.code(text) != fenced(text.rstrip()):
        return "The change cannot be shown here as a patch that would still apply."
    return folded("The change as a patch, for <code>git apply</code>", shown)
