"""An operator's reply to a finding is a question for the agent that wrote it."""

from crewline.bot.briefing.rendering import compiled
from crewline.bot.commands.ledger import ASIDE
from crewline.bot.commands.order import Order
from crewline.bot.commands.parsing import Call
from crewline.bot.github import Repository
from crewline.bot.intake import Happening
from crewline.bot.plugins import Crew
from crewline.bot.publish import Subject
from crewline.bot.review.github import store, wording
from crewline.bot.review.github.feedback import Feedback
from crewline.bot.review.github.site import Site
from crewline.bot.review.github.survey import survey
from crewline.bot.review.github.values import Note
from crewline.runner.commands import GetGroup, SubmitTask
from crewline.runner.errors import NotFound, UserError
from crewline.runner.skills import skill_text
from crewline.runner.values import Document

VERB = "review"


async def read(
    site: Site, repository: Repository, text: Happening, words: str
) -> tuple[Call, ...] | None:
    """As a call, it is authorised, capped and run once like any command, and is not the lead's."""
    if text.in_reply_to is None or "reply" not in site.policy(text.thread).triggers:
        return None
    note = _answered(await store.notes(site.parts.db, text.thread), text)
    # A quick reply can come before the posting has been confirmed.
    if not (note := note or _answered(await survey(site, text.thread), text)):
        return None
    if not words or site.binding(text.thread).listening is False:
        return ()
    return (Call(VERB, words, {ASIDE: note.reported.id}),)


async def answer(site: Site, crew: Crew, order: Order) -> None:
    parts, text, key = site.parts, order.entry.happening, order.record.key
    notes = await store.notes(parts.db, text.thread)
    note = next(each for each in notes if each.reported.id == order.args[ASIDE])
    finding, operator = note.reported.finding, order.operator
    await site.tell(
        Feedback(
            key, "reply", order.repository, text.thread, finding, operator, text.url, order.text
        )
    )
    review = await site.reviews.get(note.review)
    if review.group is None:
        raise UserError(wording.NO_REVIEWER)
    try:
        await parts.runner.execute(GetGroup(review.group))
    except NotFound:  # It has been pruned.
        raise UserError(wording.NO_REVIEWER) from None
    if review.request.parent != order.binding.group:
        subject = Subject.of(text)
        async with parts.db.write() as tx:
            await parts.publisher.expect(tx, key, review.group, subject, operator)
    skill = compiled(skill_text("review-reply", site.home))
    about = Document("review-reply", skill.render(finding=finding, head=note.reported.head))
    task = SubmitTask(review.group, order.text, operator.login, key=key, documents=(about,))
    await crew.submit(task)


def _answered(notes: list[Note], text: Happening) -> Note | None:
    return next((note for note in notes if note.comment == text.in_reply_to), None)
