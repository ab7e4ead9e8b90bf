"""`/crew fix`, which is also what every round on a pull request comes to."""

from dataclasses import replace

from crewline.bot.briefing.rendering import compiled
from crewline.bot.commands import replies as command_replies
from crewline.bot.commands.order import Order, Parts
from crewline.bot.commands.retrying import patiently
from crewline.bot.commands.verbs import submit, task_for
from crewline.bot.github import Thread
from crewline.bot.intake import Kind
from crewline.bot.plugins import Crew
from crewline.bot.pulls import store
from crewline.bot.pulls.asking import hand_to_agent
from crewline.bot.pulls.follow import replies, reviews, rounds, troubles, wording
from crewline.bot.pulls.follow.handover import FINDINGS
from crewline.bot.pulls.follow.rounds import Cause
from crewline.bot.pulls.follow.troubles import Troubles
from crewline.bot.pulls.site import Site
from crewline.bot.pulls.values import Proposal, Shipment
from crewline.runner.errors import UserError
from crewline.runner.skills import skill_text
from crewline.runner.values import Activity, Checkout


async def is_pull(parts: Parts, thread: Thread) -> bool:
    """Anywhere else, `/crew fix the test` is a plain request."""
    if binding := parts.threads.find(thread):
        return binding.is_pull and not binding.standing
    history = await parts.inbox.history(thread, None, None)
    return any(each.happening.issue.is_pull for each in history if each.happening.issue)


class Fixer:
    def __init__(self, crew: Crew, most_rounds: int) -> None:
        self._crew = crew
        self._most_rounds = most_rounds

    async def fix(self, order: Order) -> None:
        parts, binding, key = order.parts, order.binding, order.record.key
        pull = order.record.thread if binding.is_pull else parts.threads.open_pull(binding.group)
        if pull is None or binding.standing:
            if not order.text:
                raise UserError(wording.NOT_HERE if binding.is_pull else wording.NO_PULL)
            return await submit(order)
        is_theirs = binding.is_pull and not binding.joined
        if is_theirs and (successor := parts.threads.open_pull(binding.group)):
            raise UserError(wording.taken_over(successor.number))
        cause = Cause(order.args.get("cause", Cause.ASKED))
        is_automatic = order.entry.happening.kind is Kind.FOLLOW_UP
        if not (await patiently(lambda: parts.pulls.get(pull))).is_open:
            if is_automatic:
                return None
            raise UserError(wording.CLOSED)
        task = await task_for(replace(order, summary=wording.SUMMARIES[cause]))
        checkout = task.checkout
        assert checkout is not None
        proposal = await store.proposal(parts.db, binding.group)
        found = await _troubles(order, cause, pull, checkout, proposal)
        if is_automatic and (found == Troubles() or not await self._may_go_on(order, cause)):
            return None
        if is_theirs or proposal is None:
            proposal = Proposal.around(binding.group, pull, checkout)
        text = compiled(skill_text("pull-request-follow-up", self._crew.home)).render(
            cause=cause.value,
            request=order.text,
            number=pull.number,
            commit=checkout.commit,
            troubles=found,
            is_theirs=is_theirs,
        )
        shipment = Shipment(key, binding.group, key, asked=True, mends=pull.number)
        cautions = Site.of(parts, proposal).cautions(self._crew.home)
        async with parts.db.write() as tx:
            if is_theirs:
                await store.propose(tx, proposal)
                await store.amend(tx, binding.group, vouched=checkout.commit, allowed=None)
            await store.add(tx, shipment)
            await replies.owe(tx, shipment, pull, found.comments)
        task = replace(task, text=text.strip(), documents=cautions)
        return await hand_to_agent(self._crew, shipment, replace(task, background=is_automatic))

    async def _may_go_on(self, order: Order, cause: Cause) -> bool:
        """Past the last round the operator is asked, once."""
        parts, name, group = order.parts, order.binding.group, await order.group()
        request = await rounds.last_request(parts, name)
        if not (request and group) or group.agents[0].activity is Activity.STOPPED:
            return False
        done = await rounds.count_since(parts, name, request, but=order.record.key)
        if done < self._most_rounds:
            return True
        if self._most_rounds or cause is Cause.FINDINGS:
            text = command_replies.to(order.operator.login, wording.out_of_rounds(cause, done))
            async with parts.db.write() as tx:
                key = f"out-of-rounds:{request.key}"
                await parts.publisher.outbox.comment(tx, order.record.thread, key, text)
        return False


async def _troubles(
    order: Order, cause: Cause, pull: Thread, checkout: Checkout, proposal: Proposal | None
) -> Troubles:
    """A round that was about an earlier commit finds none."""
    parts, commit = order.parts, checkout.commit
    assert commit is not None
    if order.entry.happening.kind is Kind.FOLLOW_UP and order.args["commit"] != commit:
        return Troubles()
    if cause is Cause.FINDINGS:
        return troubles.of_findings(FINDINGS.validate_json(order.args["findings"]))
    if cause is Cause.CONFLICTS:
        return Troubles(conflicts=await troubles.conflicts(parts, checkout))
    if cause is Cause.CI:
        return Troubles(failures=await troubles.failures(parts, pull, commit))
    repository = parts.repositories.get(pull.repository) or order.repository
    if cause is Cause.REVIEW:
        threads = await reviews.of_review(parts, repository, pull, int(order.args["review"]))
        return Troubles(points=tuple(map(troubles.of_thread, threads)))
    own = troubles.own_failure(proposal.proof if proposal else None, commit)
    return Troubles(
        await troubles.conflicts(parts, checkout),
        own + await troubles.failures(parts, pull, commit),
        tuple(map(troubles.of_thread, await reviews.unanswered(parts, repository, pull))),
    )
