"""Everything that is said of pull requests. No I/O."""

from crewline.bot.publish.filter import OutputFilter
from crewline.bot.publish.wording import took
from crewline.bot.pulls.values import Change, Ending, Proof, Shipment, Stage
from crewline.runner.phrases import count, paragraphs
from crewline.runner.shipping.values import Refusal

DEFAULT_REQUEST = (
    "Open a pull request for what this thread asks. If that work is done already, only commit"
    " and describe it."
)
DEFAULT_SUMMARY = "Open a pull request"
RED_TITLE = "[Check fails] "
OUR_FAULT = "Crewline ran into a fault of its own. The service's log has the details."
OUTRUN = "An outsider's commits that came after the command are not checked out without a new one."
WAITS_FOR_MACHINE = (
    "The agent has finished, but its machine is away. Its answer and its commits follow once that"
    " is back, or the work has moved."
)
WAS_CLOSED = "The pull request was closed."
PUSHED_SINCE = "The pull request has another commit now. Comment /crew pr there to be asked again."
NOT_HERE = (
    "The agents of this thread have no clone of a repository to open a pull request from. Use"
    " `/crew pr` in an issue of its own."
)
STAGES = {
    Stage.COLLECTING: "🔵 **Reading the commits**",
    Stage.CHECKING: "🔵 **Running the check**",
    Stage.RETURNING: "🔵 **Going back to the agent**",
    Stage.PUSHING: "🔵 **Pushing**",
    Stage.OPENING: "🔵 **Writing the pull request**",
}

_KEPT = "The commits are kept in the workspace."
_AGAIN = "then comment `/crew pr` again."
_INSTEAD = "Comment `/crew pr` for a new pull request with their commits and mine."
_ASK_TO_MEND = f"Ask the agent to mend that, {_AGAIN}"
# Why nothing was pushed, and what to do about it.
_REFUSALS = {
    Refusal.SECRET: ("a commit holds a secret", _ASK_TO_MEND),
    Refusal.MESSAGE: ("a commit's message may not be published", _ASK_TO_MEND),
    Refusal.CONTENT: ("a commit holds something that may not be pushed", _ASK_TO_MEND),
    Refusal.OVERWRITES: ("the branch would lose somebody's commits", _ASK_TO_MEND),
    Refusal.WORKFLOWS: (
        "the commits change a workflow, and the App lacks the `workflows` permission",
        f"Grant it in the App's settings or ask the agent to leave that file alone, {_AGAIN}",
    ),
    Refusal.PROTECTED: (
        "the branch is protected",
        f"Let the App push `crew/` branches in the repository's rules, {_AGAIN}",
    ),
    Refusal.MOVED: ("somebody else has pushed to the branch", "Comment `/crew pr` to try again."),
    Refusal.GONE: ("the branch has been deleted", "Comment `/crew pr` for a new one."),
    Refusal.DENIED: (
        "GitHub denied the App's push",
        f"Run `crewline doctor` to check the App's access, {_AGAIN}",
    ),
    Refusal.EMPTY: (
        "the repository is empty, so a pull request has no base",
        f"Push a first commit, {_AGAIN}",
    ),
}
_ROUNDS = {
    "check": "Mend the failed check",
    "uncommitted": "Commit the work",
    "moved": "Take in new commits",
    "rewritten": "Move the work onto the branch",
    "refused": "Mend the commits",
}
_LONGEST_COMMAND = 2000


def round_summary(kind: str, number: int, most: int) -> str:
    return f"{_ROUNDS[kind]} (round {number} of {most})"


def needs_consent(repository: str, commit: str, changes: str) -> str:
    return paragraphs(
        f"A new pull request would put an outsider's code on a branch of {repository}, where CI"
        " runs it **with the repository's secrets**.",
        f"Read [its changes]({changes}) first, workflows and build scripts included. Allowing"
        f" covers the commit `{commit}` and the agent's work on it, and no later one.",
    )


def names_private(what: str, name: str) -> str:
    return f"{what} names `{name}`, which is private, and the pull request is public. Leave it out."


def verdict(proof: Proof, commit: str) -> str:
    """`commit` is the proof's, in the length that suits the place."""
    check = proof.check
    if check is None:
        if proof.problem:
            return f"❌ The check could not be run on {commit}"
        return f"⚪ No check ran on {commit}: none is configured for this repository"
    if check.passed:
        return f"✅ The check passed on {commit} in {took(check.seconds)}"
    what = "set-up" if check.set_up_failed else "check"
    if check.timed_out:
        return f"❌ The {what} ran out of time on {commit} after {took(check.seconds)}"
    return f"❌ The {what} failed on {commit} with exit status {check.exit_status}"


def proof_part(shipment: Shipment, issue: str | None, login: str, output: OutputFilter) -> str:
    """For the pull request. What the check printed may be private, so that is left out."""
    proof = shipment.proof
    assert proof is not None
    ran = "Crewline ran it in a clean copy of that commit. " if proof.check else ""
    return paragraphs(
        "---",
        f"Closes {issue}" if issue else "",
        f"{verdict(proof, proof.commit)}.",
        output.code(proof.check.command, _LONGEST_COMMAND) if proof.check else "",
        f"**This is not ready to merge.**{_tries(shipment)}" if proof.is_red else "",
        f"<sub>{ran}Written by an agent, for {login}.</sub>",
    )


def outcome(shipment: Shipment, pull: str, *, is_draft: bool) -> tuple[str, str]:
    """What happened, and the next step. `pull` is a link. Anyone may read both."""
    headline, next_step = _outcome(shipment, pull, is_draft=is_draft)
    if is_shut_out(shipment):
        return f"I may not push to {pull}.", f"{_KEPT} {_INSTEAD}"
    if not shipment.mends or shipment.ending is Ending.CLOSED or shipment.refusal is Refusal.GONE:
        return headline, next_step
    if shipment.ending is Ending.NO_CHANGE:
        return f"I added no commit to {pull}.{_left(shipment)}", ""
    return headline, next_step.replace("/crew pr", "/crew fix")


def is_shut_out(shipment: Shipment) -> bool:
    """Of somebody else's branch, whatever the agent does."""
    barred = (Refusal.DENIED, Refusal.PROTECTED, Refusal.WORKFLOWS, Refusal.GONE)
    return shipment.is_theirs and shipment.refusal in barred


def _outcome(shipment: Shipment, pull: str, *, is_draft: bool) -> tuple[str, str]:
    match shipment.ending:
        case Ending.OPENED | Ending.UPDATED:
            return _shipped(shipment, pull, is_draft=is_draft)
        case Ending.NO_CHANGE:
            return f"There is no change, so I opened no pull request.{_left(shipment)}", ""
        case Ending.REFUSED:
            assert shipment.refusal is not None
            cause, next_step = _REFUSALS[shipment.refusal]
            return f"Nothing was pushed: {cause}.", f"{_KEPT} {next_step}"
        case Ending.NOT_OPENED:
            what = f"update {pull}" if shipment.pull else "open the pull request"
            return f"The commits are pushed, but GitHub would not {what}.", f"Mend that, {_AGAIN}"
        case Ending.CLOSED:
            next_step = f"{_KEPT} Comment `/crew pr` for a new pull request."
            return f"Nothing was pushed: {pull} was closed meanwhile.", next_step
        case Ending.STOPPED:
            return "Stopped before the push.", f"{_KEPT} Comment `/crew pr` to go on."
    return "I couldn't finish the pull request.", f"{_KEPT} Comment `/crew pr` to try again."


def _shipped(shipment: Shipment, pull: str, *, is_draft: bool) -> tuple[str, str]:
    proof, change, checkout = shipment.proof, shipment.change, shipment.checkout
    assert proof is not None
    assert change is not None
    assert checkout is not None
    if shipment.ending is Ending.OPENED:
        headline = f"Opened {pull}{' as a draft' if is_draft else ''}."
    elif change.head == checkout.commit:
        headline = f"{pull} has no new commits{', and is a draft' if is_draft else ''}."
    else:
        headline = f"Pushed to {pull}{', which is a draft now' if is_draft else ''}."
    facts = [verdict(proof, f"`{proof.commit[:7]}`") + f".{_tries(shipment)}"]
    facts += filter(None, ["" if shipment.mends else _size(change), _left(shipment).strip()])
    next_step = "Say how to go on, or comment `/crew pr` for more rounds." if proof.is_red else ""
    return paragraphs(headline, "\n".join(f"- {fact}" for fact in facts)), next_step


def _size(change: Change) -> str:
    if not change.messages:
        return ""
    counts = f"{count(len(change.messages), 'commit')}, {count(change.files, 'file')}"
    return f"{counts}, +{change.added} \u2212{change.removed}"


def _tries(shipment: Shipment) -> str:
    rounds = shipment.rounds
    return f" The work went back to the agent {_times(rounds)}." if rounds else ""


def _left(shipment: Shipment) -> str:
    paths = shipment.uncommitted
    return f" Left uncommitted in the workspace: {count(paths, 'path')}." if paths else ""


def _times(number: int) -> str:
    return {1: "once", 2: "twice"}.get(number, f"{number} times")
