"""Where a shipment's commits go, and whether they fit what is there now."""

from dataclasses import replace

from crewline.bot.commands import ledger
from crewline.bot.commands.pulls import pinned_commit
from crewline.bot.github.pulls import Pull
from crewline.bot.publish import expectations
from crewline.bot.pulls import rules, wording
from crewline.bot.pulls.site import Site
from crewline.bot.pulls.values import Complaint, Ending, Shipment
from crewline.runner.shipping.commands import FetchCommits, ListCommits
from crewline.runner.shipping.values import PushRefused, Refusal

_HEADS = "refs/heads/"


async def aim(site: Site, shipment: Shipment) -> Shipment:
    """At the pull request as it is now, or else at a new one. It ends if there is no such place."""
    parts, proposal = site.parts, site.proposal
    checkout, own = proposal.checkout, parts.threads.open_pull(shipment.group)
    mends = shipment.mends
    if proposal.is_theirs and own and not shipment.asked:
        asked_in = (await expectations.closest(parts.db, shipment.group, shipment.key)).subject
        if asked_in.thread == proposal.home:  # That request was about their branch.
            return rules.ended(shipment, Ending.ANSWERED)
    if proposal.is_theirs and not (mends or own or proposal.allowed):
        mends = proposal.home.number
    number = mends or (own.number if own else proposal.number)
    pull = await site.read_pull(number) if number else None
    if pull and mends and not pull.is_open:
        return rules.ended(replace(shipment, pull=number, mends=mends), Ending.CLOSED)
    if pull and pull.state == "merged":  # After a squash, its commits would look new.
        checkout = replace(checkout, ref=pull.ref, commit=pull.head.commit)
    if pull is None or not pull.is_open:
        return replace(shipment, pull=None, checkout=checkout)
    ref = pull.ref if pull.is_from_fork else _HEADS + pull.head.name
    checkout = replace(checkout, base=pull.base.name, ref=ref)
    # From git, since the API can lag behind a push.
    tip = (await parts.runner.execute(FetchCommits(checkout))).head
    is_theirs = proposal.is_theirs and pull.thread == proposal.home
    aimed = replace(shipment, pull=number, mends=mends, is_theirs=is_theirs)
    is_vouched = tip in (proposal.vouched, proposal.proof and proposal.proof.commit)
    if is_theirs and not (checkout.trusted or is_vouched):
        return replace(rules.ended(aimed, Ending.REFUSED, wording.OUTRUN), refusal=Refusal.MOVED)
    earlier = (shipment.checkout.commit,) if shipment.checkout and shipment.checkout.commit else ()
    tips = tuple(dict.fromkeys((*shipment.tips, *earlier)))
    return replace(aimed, checkout=replace(checkout, commit=tip), tips=tips)


async def misfit(site: Site, shipment: Shipment, head: str) -> Complaint | None:
    """Merging a branch that was force-pushed would bring back what a person took off it.

    In the same way, an outsider's commits that nobody allowed could ride along.
    """
    assert shipment.checkout is not None
    parts, proposal = site.parts, site.proposal
    tip = shipment.checkout.commit if shipment.pull else proposal.allowed
    if tip is None:
        return None
    records = await ledger.tasks_in(parts.db, parts.threads.of_group(shipment.group))
    known = {*map(pinned_commit, records), *shipment.tips}
    if shipment.pull and proposal.proof:
        known.add(proposal.proof.commit)
    added = await parts.runner.execute(ListCommits(str(site.code.id), tip, head))
    if dropped := [commit.id for commit in added if commit.id in known]:
        return Complaint(rules.REWRITTEN, f"git rebase --onto {tip} {dropped[-1]}")
    if tip in known:
        return None
    lacking = await parts.runner.execute(ListCommits(str(site.code.id), head, tip))
    return Complaint(rules.MOVED, f"git merge {tip}") if lacking else None


def fork_to_push_to(site: Site, pull: Pull) -> str | None:
    """The App's own access to a fork is no leave from an outsider to write to it."""
    if not pull.is_from_fork:
        return None
    if (fork := pull.head.repository) is None:
        raise PushRefused(Refusal.GONE, "The fork has been deleted.")
    is_ours = site.proposal.checkout.trusted and site.parts.repositories.get(fork)
    if not (pull.maintainer_can_modify or is_ours):
        raise PushRefused(Refusal.DENIED, "The pull request does not allow edits by maintainers.")
    return str(fork)
