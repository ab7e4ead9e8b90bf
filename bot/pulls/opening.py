"""Opens a shipment's pull request, or brings the open one up to date, through the outbox."""

from dataclasses import replace
from functools import partial

from crewline.bot.github import Thread
from crewline.bot.publish import expectations
from crewline.bot.publish.pull_values import Failed, Landed
from crewline.bot.pulls import body, rules, store, wording
from crewline.bot.pulls.description import from_commits, read_template
from crewline.bot.pulls.site import Site
from crewline.bot.pulls.values import Ending, Shipment, Stage
from crewline.runner.phrases import paragraphs
from crewline.runner.storage import Transaction


async def open_or_update(site: Site, shipment: Shipment) -> Shipment:
    parts, proposal = site.parts, site.proposal
    if shipment.is_theirs:
        async with parts.db.write() as tx:
            return await _record(tx, site, shipment, Ending.UPDATED)
    expected = await expectations.closest(parts.db, shipment.group, shipment.key)
    issue = next(iter(site.issue), None)
    proof = wording.proof_part(shipment, issue, expected.login, parts.publisher.filter)
    if proposal.is_theirs:
        proof = paragraphs(f"This carries on from #{proposal.home.number}.", proof)
    if shipment.pull is None:
        return await _open(site, shipment, proof)
    return await _update(site, shipment, shipment.pull, proof)


async def _open(site: Site, shipment: Shipment, proof: str) -> Shipment:
    assert shipment.change is not None
    assert shipment.proof is not None
    parts, proposal, is_red = site.parts, site.proposal, shipment.proof.is_red
    outbox, branch = parts.publisher.outbox, rules.next_branch(proposal, is_exposed=site.is_exposed)
    title, description = proposal.title, proposal.description
    if not title:
        template = await read_template(site)
        title, description = from_commits(shipment.change, template, parts.publisher.filter)

    async def attempt(key: str, title: str, *, draft: bool) -> Landed | Failed:
        base, text = proposal.checkout.base, body.compose(description, proof)
        async with parts.db.write() as tx:
            await outbox.pull(tx, site.code.id, key, branch, base, title, text, draft)
        return await outbox.outcome(key)

    outcome, is_draft = await attempt(f"open:{shipment.key}", title, draft=is_red), is_red
    if is_red and isinstance(outcome, Failed) and "draft" in outcome.message.lower():
        # Not every plan of GitHub's has drafts.
        marked, is_draft = wording.RED_TITLE + title, False
        outcome = await attempt(f"open-plain:{shipment.key}", marked, draft=False)
    if isinstance(outcome, Failed):
        return rules.ended(shipment, Ending.NOT_OPENED, outcome.message)
    thread = Thread(site.code.id, outcome.number)
    await parts.threads.join(
        thread, proposal.group, f"{site.code.full_name}#{thread.number} {title}"
    )
    parts.pull_watch.glance(thread)
    async with parts.db.write() as tx:
        amend = partial(store.amend, tx, proposal.group)
        await amend(number=thread.number, branch=branch, branches=proposal.branches + 1)
        await amend(written=description, drafted=is_draft, pushed=None)
        done = await _record(tx, site, shipment, Ending.OPENED)
    await site.read_pull(thread.number)  # It may have been closed before it joined.
    return done


async def _update(site: Site, shipment: Shipment, number: int, proof: str) -> Shipment:
    assert shipment.proof is not None
    parts, proposal, is_red = site.parts, site.proposal, shipment.proof.is_red
    outbox, pull = parts.publisher.outbox, await site.read_pull(number)
    is_draft = pull.draft
    # A draft that a person made stays one.
    if is_red != is_draft and (is_red or proposal.drafted):
        async with parts.db.write() as tx:
            await outbox.set_draft(tx, pull.thread, f"draft:{shipment.key}", is_red)
            await store.amend(tx, proposal.group, drafted=True)
        if isinstance(await outbox.outcome(f"draft:{shipment.key}"), Landed):
            is_draft = is_red
        proposal = replace(proposal, drafted=True)
    title = proposal.title or pull.title.removeprefix(wording.RED_TITLE)
    title = wording.RED_TITLE + title if is_red and not is_draft else title
    text = body.revise(pull.body, proposal.written, proposal.description, proof)
    if title != pull.title or text != body.without_markers(pull.body):
        async with parts.db.write() as tx:
            await outbox.edit_pull(tx, pull.thread, f"edit:{shipment.key}", title=title, body=text)
        if isinstance(outcome := await outbox.outcome(f"edit:{shipment.key}"), Failed):
            return rules.ended(shipment, Ending.NOT_OPENED, outcome.message)
    parts.pull_watch.glance(pull.thread)
    async with parts.db.write() as tx:
        amend = partial(store.amend, tx, proposal.group)
        await amend(number=number, branch=pull.head.name, drafted=proposal.drafted and is_draft)
        if body.split(text)[0] == proposal.description:
            await amend(written=proposal.description)
        return await _record(tx, site, shipment, Ending.UPDATED)


async def _record(tx: Transaction, site: Site, shipment: Shipment, ending: Ending) -> Shipment:
    """With the proposal's changes, so that a restart repeats the step with the same facts."""
    assert shipment.stage is Stage.OPENING
    await store.amend(tx, shipment.group, proof=shipment.proof, refused=None, owed=False)
    now = await store.proposal_of(tx, shipment)
    if (now.title, now.description) == (site.proposal.title, site.proposal.description):
        await store.amend(tx, shipment.group, title="", description="")
    await store.move(tx, shipment, done := rules.ended(shipment, ending))
    return done
