"""Where a shipment goes after each step. No I/O."""

import hashlib
from dataclasses import replace

from crewline.bot.pulls.values import Change, Complaint, Ending, Proof, Proposal, Shipment, Stage
from crewline.runner.names import branch_of
from crewline.runner.shipping.values import Collected, PushRefused, Refusal
from crewline.runner.values import Task, TaskState

UNCOMMITTED = "uncommitted"
MOVED = "moved"
REWRITTEN = "rewritten"

_PATHS_NAMED = 50
_MOST_OVERTAKEN = 3


def after_task(shipment: Shipment, task: Task, *, has_asked: bool) -> Shipment:
    """The outcome of a task that did not simply finish is told as any other task's is."""
    if task.state is TaskState.DONE and not has_asked:
        return replace(shipment, stage=Stage.COLLECTING, tasks=(*shipment.tasks, task.id))
    endings = {TaskState.DONE: Ending.ASKED, TaskState.CANCELLED: Ending.STOPPED}
    return replace(shipment, stage=Stage.ENDED, ending=endings.get(task.state, Ending.FAILED))


def after_collecting(
    shipment: Shipment, proposal: Proposal, collected: Collected, most_rounds: int
) -> Shipment:
    tip = shipment.checkout.commit if shipment.pull and shipment.checkout else None
    shipment = replace(shipment, uncommitted=len(collected.uncommitted))
    if collected.head is None or not (collected.files or shipment.pull):
        is_reminded = shipment.complaint is not None and shipment.complaint.kind == UNCOMMITTED
        may_remind = shipment.asked and not is_reminded and shipment.rounds < most_rounds
        if collected.uncommitted and may_remind:
            paths = "\n".join(collected.uncommitted[:_PATHS_NAMED])
            return _returned(shipment, Complaint(UNCOMMITTED, paths))
        if not shipment.asked:
            return ended(shipment, Ending.ANSWERED)
        if tip is None or (shipment.mends and (shipment.is_theirs or not proposal.title)):
            return ended(shipment, Ending.NO_CHANGE)
        change = Change(tip)  # Its words or its proof may still be new.
    elif collected.head == proposal.refused and not shipment.asked:
        return ended(shipment, Ending.ANSWERED)
    else:
        change = change_of(collected.head, collected)
    shipment = replace(shipment, change=change)
    # An agent that hands the same commit back has no mend for it, so that is not tried again.
    if shipment.proof and shipment.proof.commit == change.head:
        return replace(shipment, stage=Stage.PUSHING)
    known = proposal.proof
    if known and known.commit == change.head and known.check and known.check.passed:
        return replace(shipment, stage=Stage.PUSHING, proof=known)
    return replace(shipment, stage=Stage.CHECKING)


def after_check(shipment: Shipment, proof: Proof, most_rounds: int) -> Shipment:
    shipment = replace(shipment, proof=proof)
    if proof.check and not proof.check.passed and shipment.rounds < most_rounds:
        return _returned(shipment, Complaint("check", proof.check.output))
    return replace(shipment, stage=Stage.PUSHING)


def after_refusal(shipment: Shipment, refusal: PushRefused, most_rounds: int) -> Shipment:
    is_overtaken = refusal.reason is Refusal.MOVED and shipment.pull is not None
    if is_overtaken and shipment.overtaken < _MOST_OVERTAKEN:
        # Collecting again finds out how the branch has moved, and what the agent must do about it.
        return replace(shipment, stage=Stage.COLLECTING, overtaken=shipment.overtaken + 1)
    complaint = Complaint("refused", str(refusal))
    is_repeated = complaint == shipment.complaint
    if refusal.mendable and shipment.rounds < most_rounds and not is_repeated:
        return _returned(shipment, complaint)
    return replace(ended(shipment, Ending.REFUSED, str(refusal)), refusal=refusal.reason)


def after_misfit(shipment: Shipment, complaint: Complaint, most_rounds: int) -> Shipment:
    if shipment.rounds < most_rounds and complaint != shipment.complaint:
        return _returned(shipment, complaint)
    return replace(ended(shipment, Ending.REFUSED), refusal=Refusal.MOVED)


def ended(shipment: Shipment, ending: Ending, problem: str = "") -> Shipment:
    return replace(shipment, stage=Stage.TELLING, ending=ending, problem=problem)


def next_branch(proposal: Proposal, *, is_exposed: bool) -> str:
    """A group is named after its issue, which a public branch must not give away."""
    name = proposal.group
    if is_exposed:
        name = f"change-{hashlib.sha256(repr(proposal.home).encode()).hexdigest()[:8]}"
    return branch_of(name) + (f"-v{proposal.branches + 1}" if proposal.branches else "")


def _returned(shipment: Shipment, complaint: Complaint) -> Shipment:
    rounds = shipment.rounds + 1
    # What follows a slash tells the tasks of one call apart.
    task = f"{shipment.key}/round-{rounds}"
    return replace(shipment, stage=Stage.RETURNING, rounds=rounds, task=task, complaint=complaint)


def change_of(head: str, collected: Collected) -> Change:
    files = collected.files
    added, removed = sum(each.added for each in files), sum(each.removed for each in files)
    messages = tuple(commit.message for commit in collected.commits)
    return Change(head, messages, len(files), added, removed)
