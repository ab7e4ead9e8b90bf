"""Puts a finished review on GitHub, and makes sure that it is there. Any step may be repeated."""

import asyncio
import logging
from collections.abc import AsyncIterator, Sequence
from contextlib import suppress
from dataclasses import replace

from crewline.bot.commands.retrying import patiently, pause_after
from crewline.bot.github import Refused
from crewline.bot.github.pulls import Pull
from crewline.bot.publish.pull_values import Failed, InlineComment, Landed, Verdict
from crewline.bot.review.anchors import Anchor
from crewline.bot.review.github import board, checks, endings, mending, rules, store, wording
from crewline.bot.review.github.site import Site
from crewline.bot.review.github.survey import survey
from crewline.bot.review.github.values import Board, Note, Run, Stage
from crewline.bot.review.values import Reported, Review
from crewline.runner.phrases import paragraphs

log = logging.getLogger(__name__)

_LOOKS = 4


async def decide(site: Site, run: Run, review: Review, pull: Pull) -> None:
    """From here on, a newer head no longer overtakes it."""
    is_outdated = not run.covers(pull.head.commit, pull.base.name)
    may_judge = not (is_outdated or await site.is_by_app(pull))  # No author may judge their own.
    await survey(site, run.thread)
    fixed = {each.id for each in review.rechecks if each.is_fixed}
    async with site.parts.db.write() as tx:
        notes = [
            replace(note, is_fixed=note.is_fixed or note.reported.id in fixed)
            for note in await store.notes(tx, run.thread)
        ]
        notes += [Note(each, review.id) for each in review.findings]
        verdict = rules.verdict(site.policy(run.thread), review, notes, may_judge=may_judge)
        await store.keep(tx, run.thread, notes)
        run = replace(run, stage=Stage.POSTING, verdict=verdict, is_outdated=is_outdated)
        await store.save(tx, run)


async def _looks() -> AsyncIterator[None]:
    """What is new can be missing for a moment."""
    for looks in range(_LOOKS):
        await asyncio.sleep(pause_after(looks) if looks else 0)
        yield


class Posting:
    def __init__(self, site: Site, run: Run, review: Review) -> None:
        self._site = site
        self._run = run
        self._review = review
        self._db = site.parts.db
        self._outbox = site.parts.publisher.outbox
        self._writer = site.writer(run.thread)
        self._shown = [each for each in review.findings if not each.is_folded]

    async def post(self) -> None:
        run, review = self._run, self._review
        same = [
            each for each in await store.posted_runs(self._db, run.thread) if each.head == run.head
        ]
        if same and not review.findings and run.verdict in ("COMMENT", same[0].verdict):
            # The head has its review, and there is nothing to add to that.
            await self._comment("again", await self._body(()))
            await self._finish(replace(run, url=same[0].url, verdict=same[0].verdict))
        elif isinstance(outcome := await self._send(), Landed):
            await self._finish(replace(run, url=outcome.url))
        else:
            async with self._db.write() as tx:
                await store.forget(tx, run.thread, review.id)
            await endings.refused(self._site, run, outcome, await self._body(self._shown))

    async def _send(self) -> Landed | Failed:
        """On its lines, else all in the review's body, else as a plain comment."""
        inline = {each.id: each.placed for each in self._shown if isinstance(each.placed, Anchor)}
        comments = await asyncio.to_thread(
            lambda: [self._writer.comment(f, inline[f.id]) for f in self._shown if f.id in inline]
        )
        apart = [each for each in self._shown if each.id not in inline]
        outcome = await self._submit("inline", apart, comments, self._run.verdict)
        if isinstance(outcome, Landed):
            await self._confirm([each for each in self._shown if each.id in inline])
        elif comments and outcome.status == 422:  # GitHub does not say which anchor it was.
            outcome = await self._submit("body", self._shown, (), self._run.verdict)
        if isinstance(outcome, Failed):
            outcome = await self._comment("comment", await self._body(self._shown))
        return outcome

    async def _submit(
        self,
        attempt: str,
        apart: Sequence[Reported],
        comments: Sequence[InlineComment],
        verdict: Verdict,
    ) -> Landed | Failed:
        run, key, body = self._run, f"{self._run.key}:{attempt}", await self._body(apart)
        async with self._db.write() as tx:
            await self._outbox.review(tx, run.thread, key, run.head, body, comments, verdict)
        outcome = await self._outbox.outcome(key)
        if isinstance(outcome, Landed) and not await self._is_there(outcome):
            return Failed(404, "GitHub took the review, but does not show it.")
        return outcome

    async def _comment(self, name: str, body: str) -> Landed | Failed:
        key = f"{self._run.key}:{name}"
        async with self._db.write() as tx:
            await self._outbox.comment(tx, self._run.thread, key, body)
        return await self._outbox.outcome(key)

    async def _body(self, apart: Sequence[Reported]) -> str:
        notes = await store.notes(self._db, self._run.thread)
        return await asyncio.to_thread(self._writer.body, self._run, self._review, notes, apart)

    async def _is_there(self, posted: Landed) -> bool:
        repository, github = self._site.repository(self._run.thread), self._site.parts.github
        path = f"{repository.path}/pulls/{posted.number}/reviews/{posted.id}"
        async for _ in _looks():
            with suppress(Refused):
                await patiently(
                    lambda: github.request("GET", path, installation=repository.installation)
                )
                return True
        return False

    async def _confirm(self, inline: Sequence[Reported]) -> None:
        if not inline:
            return
        async for _ in _looks():
            seen = {n.reported.id for n in await survey(self._site, self._run.thread) if n.thread}
            if not (inline := [each for each in inline if each.id not in seen]):
                return
        log.warning("GitHub lost %d comments of %s", len(inline), self._run.key)
        await self._comment("lost", paragraphs(wording.LOST, self._writer.in_full(inline)))

    async def _finish(self, run: Run) -> None:
        site, review, thread = self._site, self._review, run.thread
        notes = await store.notes(self._db, thread)
        run = replace(run, stage=Stage.POSTED, mending=await mending.go_on(site, run, notes))
        fixed = {each.id for each in review.rechecks if each.is_fixed}
        conclusion = rules.conclusion(site.policy(thread), review, notes)
        text = await asyncio.to_thread(board.render, self._writer, run, review, notes)
        async with self._db.write() as tx:
            for note in notes:
                if note.reported.id in fixed and note.thread and not note.is_resolved:
                    key = f"{run.key}:{note.reported.id}"
                    await self._outbox.resolve_thread(tx, thread, key, note.thread)
            await checks.show(site, tx, run, wording.tally(review, notes), text, conclusion)
            for asker in run.askers:
                await self._outbox.react(tx, asker.subject, "rocket")
            await store.save(tx, run)
            await store.set_board(tx, thread, Board(text=text))
        await board.show(site, thread, settled=True)
