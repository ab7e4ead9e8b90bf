"""Takes one review through its stages. Each is stored as it ends, and may be repeated."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import suppress
from dataclasses import replace

from crewline.bot.review import outcome, parts, prompts, staffing, store
from crewline.bot.review.desk import Desk, Ended
from crewline.bot.review.fingerprints import read_fingerprints
from crewline.bot.review.inventory import read_inventory
from crewline.bot.review.merging import merge
from crewline.bot.review.paths import folders_of
from crewline.bot.review.proofs import prove
from crewline.bot.review.staffing import LEAD, REFUTER, Post
from crewline.bot.review.values import Necessity, Recheck, Refutation, Reported, Review, State
from crewline.runner import trail
from crewline.runner.commands import OpenGroup, StopGroup, SubmitTask
from crewline.runner.errors import NotFound, UserError
from crewline.runner.events import GroupMoved, TaskEnded, TaskHeld, TaskStarted
from crewline.runner.roles import REVIEW_LEAD, REVIEW_REFUTER
from crewline.runner.shipping.commands import FetchCommits
from crewline.runner.shipping.values import Revisions
from crewline.runner.skills import skill_text
from crewline.runner.tasks.commands import FindTask, GetTask
from crewline.runner.values import Cause, Task, TaskState

_TITLE_CHARACTERS = 80
_FETCH_PAUSES = (1, 3)


class Conductor:
    def __init__(self, desk: Desk, number: int) -> None:
        self._desk = desk
        self._crew = desk.crew
        self._runner = desk.crew.runner
        self._number = number

    async def conduct(self) -> None:
        """Raises `Ended` if it ends any way but done."""
        review = await self._desk.running(self._number)
        if review.stage == "preparing":
            review = await self._prepare(review)
        if review.stage == "reviewing":
            review = await self._review(review)
        if review.stage == "proving":
            review = await self._prove(review)
        if review.stage == "refuting":
            review = await self._refute(review)
        await self._desk.amend(review.id, lambda _: outcome.concluded(review, self._desk.settings))

    async def dismiss(self) -> None:
        """Once the review has ended, no agent works on for it."""
        self._desk.forget(self._number)
        if (await store.get(self._crew.db, self._number)).state != State.DONE:
            for part in (LEAD, REFUTER):
                await self._stop(part)

    async def _prepare(self, review: Review) -> Review:
        request, checkout = review.request, review.request.checkout
        found = await self._fetch(FetchCommits(checkout))
        merge_base = request.merge_base or found.merge_base
        review = replace(
            review,
            # A branch that is compared with its own past must not bring its own rules.
            base=merge_base if found.base == review.head else found.base,
            merge_base=merge_base,
            since=None if request.focus else request.since,
        )
        change = await self._desk.change(review)
        entries = await read_inventory(
            self._runner, checkout.repository, review.base, change.round.now
        )
        files, last = change.files(entries), change.last
        review = replace(review, files=files, since=last.head if last else None, stage="reviewing")
        may_be_fixed = bool(change.earlier and (change.round.withdrawn or not last))
        if all(file.is_carried for file in files) and not may_be_fixed:
            review = replace(
                review,
                stage="proving",
                group=last.group if last else None,
                integration=last.integration if last else None,
                parts=last.parts if last else (),
                summary="Nothing is new since the last review." if last else "Nothing is changed.",
                rechecks=tuple(Recheck(name, is_fixed=False) for name in change.earlier),
                necessity=_carried_necessity(review, last),
            )
        return await self._desk.amend(review.id, lambda _: review)

    async def _fetch(self, command: FetchCommits) -> Revisions:
        for pause in _FETCH_PAUSES:
            with suppress(UserError):
                return await self._runner.execute(command)
            await asyncio.sleep(pause)
        return await self._runner.execute(command)

    async def _review(self, review: Review) -> Review:
        desk, home, post = self._desk, self._crew.home, Post(review.id, LEAD)
        text = prompts.for_lead(home, review, await desk.change(review))
        target = await staffing.lead_target(self._runner, review.request)
        task = await self._submit(review, post, text, REVIEW_LEAD, target)
        await desk.note(review.id, group=task.group, integration=task.integration)
        task = await self._follow_lead(task)
        if _ended_well(task) and not await self._has_reported():
            reminder = skill_text("review-reminder", home)
            task = await self._submit(review, post, reminder, REVIEW_LEAD, target, ":reminder")
            task = await self._follow_lead(task)
        if task.state == TaskState.CANCELLED:
            await desk.note(review.id, state=State.CANCELLED, cause=None, problem="")
            raise Ended
        if not (_ended_well(task) and await self._has_reported()):
            cause, problem = task.cause, task.result or ""
            if _ended_well(task):
                cause, problem = Cause.NO_RESULT, f"The reviewer handed in no review. {problem}"
            await desk.note(review.id, state=State.FAILED, cause=cause, problem=problem.strip())
            raise Ended
        return await self._gather(await parts.refresh(desk, review.id))

    async def _gather(self, review: Review) -> Review:
        change, reports = (
            await self._desk.change(review),
            await store.reports(self._crew.db, review.id),
        )
        lead, diff, commits = reports[LEAD], change.round.now, (review.merge_base, review.head)
        findings = merge(map(change.anchors.settled, outcome.all_findings(review, reports)))
        repository = review.request.checkout.repository
        marks = await read_fingerprints(self._runner, repository, *commits, diff, findings)
        fixed = {each.id for each in lead.rechecks if each.is_fixed}
        # What is reported in the place of a fixed finding is a new one.
        known = [each.reported for each in review.request.earlier if each.reported.id not in fixed]
        new = (
            (finding, mark)
            for finding, mark in zip(findings, marks, strict=True)
            if not any(change.repeats(finding, mark, each) for each in known)
        )
        return await self._desk.note(
            review.id,
            stage="proving",
            cause=None,
            problem="",
            files=outcome.with_coverage(review, reports),
            summary=lead.summary,
            rechecks=lead.rechecks,
            necessity=(*_carried_necessity(review, change.last), *lead.necessity),
            findings=tuple(
                Reported(f"{review.id}.{number}", each, *commits, mark, change.anchors.place(each))
                for number, (each, mark) in enumerate(new, 1)
            ),
        )

    async def _prove(self, review: Review) -> Review:
        settings, anchors = self._desk.settings, (await self._desk.change(review)).anchors

        async def attempt(one: Reported) -> None:
            file = anchors.file(one.finding.path)
            proof = await prove(self._runner, review, one, file, settings.reproducer_minutes)
            proven = replace(one, proof=proof)

            def alter(now: Review) -> Review:
                findings = (proven if each.id == one.id else each for each in now.findings)
                return replace(now, findings=tuple(findings))

            with suppress(Ended):
                await self._desk.amend(review.id, alter)

        scripted = [each for each in review.findings if each.finding.reproducer]
        async with asyncio.TaskGroup() as attempts:
            for each in scripted[: settings.reproducers]:
                if not each.proof:
                    attempts.create_task(attempt(each))
        review = await self._desk.running(review.id)
        is_due = settings.refute and outcome.doubted(review.findings, settings)
        if is_due and await staffing.refuter_target(self._runner, review):
            return await self._desk.note(review.id, stage="refuting")
        return review

    async def _refute(self, review: Review) -> Review:
        """A refuter that fails, or has to wait for a login or a limit, leaves the findings be."""
        post, doubted = (
            Post(review.id, REFUTER),
            outcome.doubted(review.findings, self._desk.settings),
        )
        target = await staffing.refuter_target(self._runner, review)
        text = prompts.for_refuter(self._crew.home, review, doubted)
        try:
            task = await self._submit(review, post, text, REVIEW_REFUTER, target)
        except UserError:
            return review
        async for now, _ in self._states(task):
            if now.cause and not now.ended_at:
                await self._stop(REFUTER)
                break
        judged = (await store.report(self._crew.db, *post)).judged
        findings = (
            replace(each, refutation=Refutation(task.integration, *judged[each.id]))
            if each.id in judged
            else each
            for each in review.findings
        )
        return replace(review, findings=tuple(findings))

    async def _submit(
        self, review: Review, post: Post, text: str, role: str, target: str | None, again: str = ""
    ) -> Task:
        key = trail.within(trail.trace_in(review.request.key), post.key + again)
        if known := await self._runner.execute(FindTask(key)):
            return known
        request = review.request
        verb = "Review" if post.part == LEAD else "Check the findings on"
        title = " ".join(f"{verb} {request.title}".split())[:_TITLE_CHARACTERS]
        rules = await prompts.rules(self._runner, review, self._desk.settings.rules)
        opening = OpenGroup(post.group, title, role, target, request.parent, disposable=True)
        code = request.checkout
        await self._runner.execute(replace(opening, repository=code.name, on_hub=code.is_local))
        return await self._crew.submit(
            SubmitTask(
                *(post.group, text, request.requester, title, key, request.checkout),
                background=request.background,
                documents=() if again else rules,
                data=post.data,
            )
        )

    async def _follow_lead(self, task: Task) -> Task:
        async for now, detail in self._states(task):
            task = now
            if not task.ended_at:
                await parts.refresh(self._desk, self._number)
                await self._desk.note(self._number, cause=task.cause, problem=detail)
        return task

    async def _states(self, task: Task) -> AsyncIterator[tuple[Task, str]]:
        """The task and why it is held: now, and whenever it or a child of it moves, to its end."""
        position = await self._runner.last_event()
        yield (task := await self._runner.execute(GetTask(task.id))), ""
        events = self._runner.events(position)
        while not task.ended_at:
            _, event = await anext(events)
            is_move = isinstance(event, TaskStarted | TaskHeld | TaskEnded)
            is_its_own = is_move and task.id in (event.task.id, event.task.parent)  # type: ignore[attr-defined]
            if is_its_own or isinstance(event, GroupMoved):  # A move gives it another id.
                task = await self._runner.execute(GetTask(task.id))
                yield task, event.detail if isinstance(event, TaskHeld) and task.cause else ""

    async def _has_reported(self) -> bool:
        return (await store.report(self._crew.db, self._number, LEAD)).is_submitted

    async def _stop(self, part: str) -> None:
        with suppress(NotFound):
            await self._runner.execute(StopGroup(Post(self._number, part).group))


def _ended_well(task: Task) -> bool:
    """Its last message is of no use, so it may be missing."""
    return task.state == TaskState.DONE or task.cause == Cause.NO_RESULT


def _carried_necessity(review: Review, last: Review | None) -> tuple[Necessity, ...]:
    carried = {file.path for file in review.files if file.is_carried}
    folders = {folder for path in carried for folder in folders_of(path)}
    records = last.necessity if last else ()
    return tuple(each for each in records if each.path in carried or each.path in folders)
