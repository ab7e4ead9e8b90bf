"""`/crew pr`."""

from dataclasses import replace

from crewline.bot.briefing.rendering import compiled
from crewline.bot.commands.order import Order
from crewline.bot.commands.verbs import task_for
from crewline.bot.coordinator.names import is_coordinator
from crewline.bot.plugins import Crew
from crewline.bot.pulls import consent, rules, store, wording
from crewline.bot.pulls.follow import wording as follow_wording
from crewline.bot.pulls.site import Site
from crewline.bot.pulls.values import Ending, Proposal, Shipment, Stage
from crewline.runner.commands import SubmitTask
from crewline.runner.errors import Unreachable, UserError
from crewline.runner.shipping.commands import FetchCommits
from crewline.runner.skills import skill_text
from crewline.runner.values import Document


async def ask_for_pull(crew: Crew, order: Order) -> None:
    parts, binding = order.parts, order.binding
    if binding.standing or is_coordinator(binding.group):
        raise UserError(wording.NOT_HERE)
    is_theirs = binding.is_pull and not binding.joined
    if is_theirs and (successor := parts.threads.open_pull(binding.group)):
        raise UserError(follow_wording.taken_over(successor.number))
    if not order.text:
        order = replace(order, text=wording.DEFAULT_REQUEST, summary=wording.DEFAULT_SUMMARY)
    task = await task_for(order)
    checkout = task.checkout
    assert checkout is not None
    base = replace(checkout, ref=None, commit=None)
    proposal = Proposal(binding.group, parts.threads.of_group(binding.group)[0], base)
    if is_theirs:
        if not await consent.secure(order, checkout):
            return
        proposal = Proposal.around(binding.group, proposal.home, base)
    elif checkout.ref is None and (group := await order.group()) and group.has_clone:
        # A clone follows its base only when a task names another commit, and may be days old.
        newest = (await parts.runner.execute(FetchCommits(base))).base
        task = replace(task, checkout=replace(base, commit=newest))
    skill = compiled(skill_text("pull-request", crew.home))
    instructions = skill.render(
        is_open=parts.threads.open_pull(binding.group) is not None,
        is_theirs=is_theirs,
        base=base.base,
    )
    cautions = Site.of(parts, proposal).cautions(crew.home)
    documents = (Document("pull-request", instructions), *cautions)
    shipment = Shipment(order.record.key, binding.group, order.record.key, asked=True)
    async with parts.db.write() as tx:
        await store.propose(tx, proposal)
        if is_theirs:
            await store.amend(tx, binding.group, allowed=checkout.commit)
        await store.add(tx, shipment)
    await hand_to_agent(crew, shipment, replace(task, documents=documents))


async def hand_to_agent(crew: Crew, shipment: Shipment, task: SubmitTask) -> None:
    """The first task of a shipment that has been stored."""
    try:
        await crew.submit(task)
    except Unreachable:
        raise  # It is handed over again once the runner is back.
    except UserError as error:
        failed = replace(rules.ended(shipment, Ending.FAILED, str(error)), stage=Stage.ENDED)
        async with crew.db.write() as tx:
            await store.move(tx, shipment, failed)
        raise
