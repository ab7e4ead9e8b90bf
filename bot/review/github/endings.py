"""A run that ends with no review to show. None of these may read as a clean review."""

from dataclasses import replace

from crewline.bot.github.pulls import Pull
from crewline.bot.publish.pull_values import Conclusion, Failed
from crewline.bot.publish.wording import cause_of, folded
from crewline.bot.review.github import board, checks, store, wording
from crewline.bot.review.github.site import Site
from crewline.bot.review.github.values import Run, Stage
from crewline.bot.review.values import Review
from crewline.runner.phrases import paragraphs
from crewline.runner.values import Cause

_DETAIL = 4000
_AGAIN = "An operator can comment `/crew review` to start it again."


async def overtaken(site: Site, run: Run, heir: Run) -> None:
    """Whoever asked for it is answered by the run that takes its place."""
    await site.reviews.cancel(run.subject)
    async with site.parts.db.write() as tx:
        askers, focus = (*run.askers, *heir.askers), heir.focus or run.focus
        await store.save(tx, replace(heir, askers=askers, focus=focus))
        await store.save(tx, replace(run, stage=Stage.DROPPED))
        if run.has_check:
            await checks.show(site, tx, run, "Superseded", "A newer review took over.", "skipped")


async def absorbed(site: Site, run: Run, twin: Run) -> None:
    """`twin` asks for what `run` is doing already."""
    async with site.parts.db.write() as tx:
        await store.save(tx, replace(run, askers=(*run.askers, *twin.askers)))
        await store.save(tx, replace(twin, stage=Stage.DROPPED))


async def abandoned(site: Site, run: Run) -> None:
    """There is nothing to say, or nowhere to say it."""
    await site.reviews.cancel(run.subject)
    async with site.parts.db.write() as tx:
        await store.save(tx, replace(run, stage=Stage.DROPPED))


async def cancelled(site: Site, run: Run, why: str) -> None:
    await site.reviews.cancel(run.subject)
    await _end(site, run, "⚪", "Review cancelled", why, "cancelled")


async def failed(site: Site, run: Run, review: Review, pull: Pull) -> None:
    publisher = site.parts.publisher
    cause = cause_of(review.cause or Cause.INTERNAL, review.integration or "")
    headline, detail = f"I couldn't finish the review: {cause}.", ""
    if review.problem.strip():
        detail = folded("Details", publisher.filter.code(review.problem, _DETAIL))
        detail = await publisher.confide(run.thread, run.key, headline, detail)
    login = "" if run.askers else await site.operator_for(pull)
    called = f"@{login} " if login else wording.mentions(run.askers)
    async with site.parts.db.write() as tx:
        text = paragraphs(called + headline, detail, _AGAIN)
        await publisher.outbox.comment(tx, run.thread, f"{run.key}:failed", text)
    await _end(site, run, "🔴", "Review failed", f"Cause: {cause}.", _unsure(site, run))


async def refused(site: Site, run: Run, refusal: Failed, review: str) -> None:
    """The check run is the last place that can show what was found."""
    why = f"GitHub refused it: {site.parts.publisher.filter.inline(refusal.message)}"
    await _end(site, run, "🔴", "Review not posted", why, _unsure(site, run), review)


async def _end(
    site: Site, run: Run, mark: str, title: str, why: str, conclusion: Conclusion, more: str = ""
) -> None:
    notice = f"{mark} **{title}** at {site.writer(run.thread).commit(run.head)}. {why}"
    async with site.parts.db.write() as tx:
        if run.has_check or conclusion != "cancelled":
            await checks.show(site, tx, run, title, paragraphs(why, more), conclusion)
        for asker in run.askers:
            await site.parts.publisher.outbox.react(tx, asker.subject, "confused")
        await store.save(tx, replace(run, stage=Stage.DROPPED))
        shown = await store.board(tx, run.thread)
        await store.set_board(tx, run.thread, shown._replace(notice=notice))
    await board.show(site, run.thread, settled=True)


def _unsure(site: Site, run: Run) -> Conclusion:
    return "failure" if site.policy(run.thread).block else "neutral"
