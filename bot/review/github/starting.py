"""Hands a run to the reviewer, and shows that it has begun."""

import asyncio
from dataclasses import replace

from crewline.bot.briefing.cleaner import clean, clean_line
from crewline.bot.github import User
from crewline.bot.github.pulls import Pull
from crewline.bot.intake import Kind
from crewline.bot.publish import Subject
from crewline.bot.review.github import board, checks, rules, store
from crewline.bot.review.github.site import Site
from crewline.bot.review.github.survey import survey
from crewline.bot.review.github.values import Run, Stage
from crewline.bot.review.values import ReviewRequest
from crewline.runner.commands import GetGroup

KEEPER = "review"


async def start(site: Site, run: Run, pull: Pull, last: Run | None) -> None:
    """`last` is the newest run that was posted."""
    parts, thread, binding = site.parts, run.thread, site.binding(run.thread)
    await parts.threads.open_group(binding, site.repository(thread).full_name)
    login = run.askers[0].login if run.askers else await site.operator_for(pull)
    if not (run.askers or binding.joined or binding.standing):
        # So that somebody hears of a reviewer that waits for a login or a decision.
        subject = Subject(thread, Kind.TICK, thread.number, pull.node_id)
        async with parts.db.write() as tx:
            await parts.publisher.expect(tx, run.key, binding.group, subject, User(0, login))
    # A side group's agents can read its parent's thread, which here may be a private one.
    # So may the memory of where the work was asked for.
    is_apart = binding.standing or site.is_exposed(thread)
    description = run.description or f"{clean_line(pull.title)}\n\n{pull.body}"
    title, _, body = description.partition("\n\n")
    request = ReviewRequest(
        key=run.key,
        subject=run.subject,
        checkout=replace(run.checkout, asked_in=None) if is_apart else run.checkout,
        title=f"{site.repository(thread).full_name}#{thread.number} {title}",
        requester=login or "crewline",
        parent=None if is_apart else binding.group,
        requirements=f"{title}\n\n{await asyncio.to_thread(clean, body)}".strip(),
        focus=run.focus,
        since=last.head if last and not last.is_like(run) else None,
        earlier=rules.earlier(await survey(site, thread)),
        avoid_integration=await _author(site, binding.group) if binding.joined else None,
        background=not run.askers,
    )
    await site.reviews.start(request)
    # A command has its two reactions for progress, which keeps a first review to five writes.
    is_shown = bool(last) or not any(asker.gets_reactions for asker in run.askers)
    run = replace(run, stage=Stage.RUNNING, has_check=is_shown)
    async with parts.db.write() as tx:
        await store.save(tx, run)
        if is_shown:
            await checks.show(site, tx, run, "Reviewing", "The review has begun.")
    if is_shown:
        await board.show(site, thread, settled=False)
    parts.pull_watch.watch(thread, KEEPER)


async def _author(site: Site, group_id: str) -> str | None:
    group = await site.parts.runner.execute(GetGroup(group_id))
    return group.last_task.integration if group.last_task else None
