"""A shipment's one comment: the outcome, with the agent's answer."""

import asyncio
from dataclasses import replace

from crewline.bot.commands.order import Parts
from crewline.bot.github import Thread
from crewline.bot.publish import expectations
from crewline.bot.publish.expectations import Expectation
from crewline.bot.publish.replies import reply_to
from crewline.bot.publish.wording import folded
from crewline.bot.pulls import store, wording
from crewline.bot.pulls.follow import offer, replies
from crewline.bot.pulls.values import Ending, Proposal, Shipment, Stage
from crewline.runner.commands import GetGroup
from crewline.runner.errors import Unreachable
from crewline.runner.events import TaskEnded
from crewline.runner.phrases import paragraphs
from crewline.runner.storage import Transaction
from crewline.runner.tasks.commands import GetTask
from crewline.runner.values import Task

_SHIPPED = (Ending.OPENED, Ending.UPDATED)
_LONGEST_DETAIL = 4000


async def tell(parts: Parts, shipment: Shipment) -> None:
    """Ends the shipment."""
    db, publisher = parts.db, parts.publisher
    proposal = await store.proposal_of(db, shipment)
    expected = await expectations.closest(db, shipment.group, shipment.key)
    subject, key = expected.subject, f"outcome:{shipment.key}"
    # The task may have come from the CLI, or have been answered while this plugin was off.
    is_awaited = expected.task_key == shipment.key
    is_answered = await db.one("SELECT 1 FROM outbox WHERE key = ?", (f"comment:{key}",))
    tasks = [await parts.runner.execute(GetTask(id)) for id in shipment.tasks]
    if is_answered or not is_awaited:
        tasks, key = [], f"shipped:{shipment.key}"
    if shipment.ending is Ending.ANSWERED and len(tasks) <= 1:
        text = await _plain_answer(parts, tasks[0], expected) if tasks else ""
    else:
        text = await _outcome(parts, proposal, shipment, expected, tasks)
    if publisher.enclosures:
        links = [await publisher.enclosures(task, subject.thread) for task in tasks]
        text = paragraphs(text, *links)
    async with db.write() as tx:
        await replies.post(tx, parts, shipment)
        if text:
            await publisher.outbox.comment(tx, subject.thread, key, text, reply_to=subject)
        if is_awaited:
            await publisher.outbox.react(
                tx, subject, "rocket" if _is_good(shipment) else "confused"
            )
        await _settle(tx, shipment)


async def tell_of_wait(parts: Parts, shipment: Shipment, _absence: Unreachable) -> None:
    """Once for a shipment, however often it waits."""
    expected = await expectations.closest(parts.db, shipment.group, shipment.key)
    subject, text = expected.subject, f"@{expected.login} {wording.WAITS_FOR_MACHINE}"
    async with parts.db.write() as tx:
        key = f"waits:{shipment.key}"
        await parts.publisher.outbox.comment(tx, subject.thread, key, text, reply_to=subject)


async def _settle(tx: Transaction, shipment: Shipment) -> None:
    await store.move(tx, shipment, replace(shipment, stage=Stage.ENDED))
    if shipment.ending is not Ending.ANSWERED:
        await store.amend(tx, shipment.group, owed=False)
    if shipment.ending is Ending.REFUSED and shipment.change:
        await store.amend(tx, shipment.group, refused=shipment.change.head)


def _is_good(shipment: Shipment) -> bool:
    if shipment.ending in _SHIPPED:
        return not (shipment.proof and shipment.proof.is_red)
    return shipment.ending in (Ending.ANSWERED, Ending.NO_CHANGE)


async def _plain_answer(parts: Parts, task: Task, expected: Expectation) -> str:
    group, output = await parts.runner.execute(GetGroup(task.group)), parts.publisher.filter
    ended = TaskEnded(task.group, task)
    reply = await asyncio.to_thread(reply_to, 0, ended, group, expected, output)
    return reply.content if reply and isinstance(reply.content, str) else ""


async def _outcome(
    parts: Parts, proposal: Proposal, shipment: Shipment, expected: Expectation, tasks: list[Task]
) -> str:
    thread, output = expected.subject.thread, parts.publisher.filter
    link = pull_link(parts, proposal, thread, shipment.pull)
    headline, next_step = wording.outcome(shipment, link, is_draft=proposal.drafted)
    detail, proof = shipment.problem, shipment.proof
    if shipment.ending in _SHIPPED and proof and proof.is_red:
        detail = proof.check.output if proof.check else proof.problem
    if detail.strip():
        # A refusal is a sentence, which a phone would not wrap in a code block.
        detail = (
            output.markdown(detail)
            if shipment.refusal
            else output.code_end(detail, _LONGEST_DETAIL)
        )
        title = headline.partition("\n")[0]
        detail = await parts.publisher.confide(thread, f"shipped:{shipment.key}", title, detail)
    if detail.count("\n") > 4:
        detail = folded("Details", detail)
    answers = [await asyncio.to_thread(output.markdown, task.result or "") for task in tasks]
    last = folded("The agent's last word", answers[-1]) if len(answers) > 1 else ""
    told = (
        f"@{expected.login} {headline}",
        detail.strip(),
        next_step,
        await offer.patch_for(parts, shipment),
    )
    return paragraphs(*told, "---" if any(answers) else "", *answers[:1], last)


def pull_link(parts: Parts, proposal: Proposal, shown_in: Thread, number: int | None = None) -> str:
    """To that pull request, or else the newest."""
    code, number = parts.repositories.get(proposal.repository), number or proposal.number
    if code is None or number is None:
        return "the pull request"
    name = "" if shown_in.repository == code.id else code.full_name
    return f"[{name}#{number}]({parts.settings.url}/{code.full_name}/pull/{number})"
