"""The reviewers' MCP tools. The review and the part follow from the caller's task."""

from collections.abc import Awaitable, Callable, Collection, Sequence
from dataclasses import replace
from typing import Any

from crewline.bot.review import calls, outcome, parts, prompts, scope, store
from crewline.bot.review.desk import Desk, Ended
from crewline.bot.review.scope import Verdict
from crewline.bot.review.staffing import LEAD, REFUTER, Post, post_of
from crewline.bot.review.store import Report
from crewline.bot.review.values import Necessity, Recheck, Review
from crewline.runner.commands import Command
from crewline.runner.errors import UserError
from crewline.runner.offers import Answer, Asker, OfferedTool
from crewline.runner.subtasks.commands import SUBTASK_TOOLS

WITHHELD = (
    *SUBTASK_TOOLS,
    *("ask_user", "escalate", "post_reply", "attach_file", "wrap_up", "describe_pull_request"),
    *("answer_review_thread", "gh_token", "start_job", "get_job", "stop_job"),
)
"""A reviewer reads what anyone may have written, so all that it says goes through its report."""


class Tools:
    def __init__(self, desk: Desk) -> None:
        self._desk = desk
        self._db = desk.crew.db

    def offered(self) -> list[OfferedTool]:
        def tool(
            name: str,
            call: type[Command[Answer]],
            reply: Callable[[Asker, Any], Awaitable[Answer]],
            is_for: Callable[[str], bool],
        ) -> OfferedTool:
            def shown_to(asker: Asker) -> bool:
                post = post_of(asker.task, self._desk.crew.name)
                return bool(post and is_for(post.part))

            read_only = call in (calls.ReadPage, calls.ShowParts)
            return OfferedTool(name, call, reply, shown_to, read_only, "subtasks")

        return [
            tool("review_scope", calls.DecideScope, self._scope, LEAD.__eq__),
            tool("review_diff", calls.ReadPage, self._diff, bool),
            tool("review_run", calls.RunScript, self._run, bool),
            tool("review_split", calls.SplitReview, self._split, LEAD.__eq__),
            tool("review_parts", calls.ShowParts, self._parts, LEAD.__eq__),
            tool("review_submit", calls.SubmitReview, self._submit, REFUTER.__ne__),
            tool("review_judge", calls.JudgeFindings, self._judge, REFUTER.__eq__),
        ]

    async def _scope(self, asker: Asker, call: calls.DecideScope) -> Answer:
        def alter(review: Review) -> Review:
            if review.parts:
                raise UserError("The scope is fixed, as the review has been split.")
            paths = [file.path for file in review.files if not file.is_carried]
            decided = scope.decide(paths, call.decisions)
            files = (
                replace(file, verdict=each.verdict, reason=each.reason.strip())
                if (each := decided.get(file.path))
                else file
                for file in review.files
            )
            return replace(review, files=tuple(files))

        review = await self._desk.amend(self._post(asker).review, alter)
        step = "Read every page of `review_diff`."
        if is_large := self._must_split(review, asker):
            step = "This change is large. Call `review_split`."
        return {"accepted": len(parts.accepted(review)), "large": is_large, "next": step}

    async def _diff(self, asker: Asker, call: calls.ReadPage) -> Answer:
        post = self._post(asker)
        review = await parts.refresh(self._desk, post.review)
        if call.paths:
            part = next((each for each in review.parts if each.name == post.part), None)
            allowed = part.paths if part else [file.path for file in review.files]
            paths = scope.within(allowed, call.paths)
        else:
            paths = await self._share(review, post.part)
        pages = (await self._desk.change(review)).pages.of(paths) or [[]]
        if not 1 <= call.page <= len(pages):
            raise UserError(f"The pages run from 1 to {len(pages)}.")
        page = pages[call.page - 1]
        served = {(piece.path, piece.number) for piece in page}
        await self._desk.amend_report(*post, lambda old: replace(old, served=old.served | served))
        text = "\n".join(piece.text for piece in page) or "No file is left for you to read."
        return {"page": call.page, "pages": len(pages), "diff": text}

    async def _run(self, asker: Asker, call: calls.RunScript) -> Answer:
        review = await self._desk.running(self._post(asker).review)
        return await self._desk.trials.run(review, call)

    async def _split(self, asker: Asker, call: calls.SplitReview) -> Answer:
        def alter(review: Review) -> Review:
            _require_scope(review)
            if review.parts:
                return review
            return replace(review, parts=parts.plan(review, call.modules, call.design, settings))

        assert asker.task
        settings = self._desk.settings
        review = await self._desk.amend(self._post(asker).review, alter)
        await parts.start(self._desk, review, asker.task.id)
        return await self._parts(asker, calls.ShowParts())

    async def _parts(self, asker: Asker, _: calls.ShowParts) -> Answer:
        review = await parts.refresh(self._desk, self._post(asker).review)
        reports = await store.reports(self._db, review.id)
        findings = outcome.parts_findings(review, reports)
        is_waiting = any(part.state == "running" for part in review.parts)
        return {
            "parts": [
                {"title": part.title, "subtask": part.task, "state": part.state}
                | {"summary": reports.get(part.name, Report()).summary}
                for part in review.parts
            ],
            "findings": [prompts.line_of(*each) for each in findings.items()],
            "your_files": len(await self._share(review, LEAD)),
            "next": "End your turn. You are woken when the parts have ended."
            if is_waiting
            else "Read your own files with `review_diff`, then call `review_submit`.",
        }

    async def _submit(self, asker: Asker, call: calls.SubmitReview) -> Answer:
        post = self._post(asker)
        review = await parts.refresh(self._desk, post.review)
        report = Report(is_submitted=True, summary=call.summary.strip(), findings=call.findings)
        if post.part == LEAD:
            report = await self._as_lead(review, asker, call, report)
        covered = await self._covered(review, post, call)
        await self._desk.amend_report(
            *post, lambda old: replace(report, served=old.served, covered=covered)
        )
        ending = "End your turn" if post.part == LEAD else "Call `complete_subtask`"
        return {"recorded": len(call.findings), "next": f"{ending} with one sentence."}

    async def _judge(self, asker: Asker, call: calls.JudgeFindings) -> Answer:
        post = self._post(asker)
        review = await self._desk.running(post.review)
        wanted = [each.id for each in outcome.doubted(review.findings, self._desk.settings)]
        _require_each("verdicts", wanted, [each.id for each in call.verdicts])
        judged = {each.id: (each.refuted, each.reason) for each in call.verdicts}
        await self._desk.amend_report(*post, lambda old: replace(old, judged=judged))
        return {"recorded": len(judged), "next": "End your turn with one sentence."}

    async def _as_lead(
        self, review: Review, asker: Asker, call: calls.SubmitReview, report: Report
    ) -> Report:
        _require_scope(review)
        if not review.parts and self._must_split(review, asker):
            raise UserError("This change is large. Call `review_split` first.")
        if any(part.state == "running" for part in review.parts):
            raise UserError("Parts are not finished. Call `review_split` again, and end your turn.")
        earlier = (await self._desk.change(review)).earlier
        _require_each("earlier", earlier, [each.id for each in call.earlier])
        known = outcome.parts_findings(review, await store.reports(self._db, review.id))
        if unknown := [name for name in call.drop if name not in known]:
            raise UserError(f"`drop` names what `review_parts` does not: {scope.listed(unknown)}.")
        return replace(
            report,
            rechecks=tuple(Recheck(each.id, each.fixed, each.reason) for each in call.earlier),
            necessity=_necessity(review, call.necessity),
            dropped=frozenset(call.drop),
        )

    async def _covered(
        self, review: Review, post: Post, call: calls.SubmitReview
    ) -> frozenset[str]:
        if post.part == "tests":  # It reads what it needs, and covers nothing.
            return frozenset()
        pages = (await self._desk.change(review)).pages
        served = (await store.report(self._db, *post)).served
        share = await self._share(review, post.part)
        unread = {path for path in share if not pages.was_served(path, served)}
        if unread and not call.incomplete:
            raise UserError(
                f"Nothing was recorded. You have not read all of {scope.listed(sorted(unread))}."
                " Read every page of `review_diff`, or else set `incomplete`."
            )
        everything = [file.path for file in review.files]
        examined = scope.within(everything, call.examined) if call.examined else ()
        return frozenset(
            path for path in set(share) - unread if path in examined or not pages.is_opaque(path)
        )

    async def _share(self, review: Review, name: str) -> tuple[str, ...]:
        """The files that an agent answers for. What a module leaves unread falls to the lead."""
        if name == REFUTER:
            named = {each.finding.path for each in review.findings}
            return tuple(file.path for file in review.files if file.path in named)
        if name != LEAD:
            return next(part.paths for part in review.parts if part.name == name)
        busy = (part for part in review.parts if part.kind == "module" and part.state == "running")
        given = outcome.covered_by_modules(review, await store.reports(self._db, review.id))
        given = given.union(*(part.paths for part in busy))
        return tuple(
            file.path
            for file in review.files
            if not file.is_carried
            and file.path not in given
            and (file.verdict == Verdict.REVIEW if file.verdict else not file.entry.hint)
        )

    def _must_split(self, review: Review, asker: Asker) -> bool:
        return asker.may_delegate and parts.size(parts.accepted(review), self._desk.settings) > 1

    def _post(self, asker: Asker) -> Post:
        if post := post_of(asker.task, self._desk.crew.name):
            return post
        raise Ended


def _require_scope(review: Review) -> None:
    if any(file.verdict is None for file in review.files):
        raise UserError("Decide on every file with `review_scope` first.")


def _require_each(argument: str, wanted: Collection[str], given: Sequence[str]) -> None:
    if sorted(given) != sorted(wanted):
        ids = ", ".join(wanted) or "none"
        raise UserError(f"Nothing was recorded. `{argument}` takes one entry for each id: {ids}.")


def _necessity(review: Review, records: Sequence[calls.Record]) -> tuple[Necessity, ...]:
    """A review that was split must account for each file that the change adds."""
    files = parts.accepted(review)
    named = {record.path for record in records}
    explained = set(scope.within([file.path for file in files], named) if named else ())
    added = [file.path for file in files if file.entry.status == "added"]
    if review.parts and (missing := [path for path in added if path not in explained]):
        raise UserError(
            f"Nothing was recorded. `necessity` has no record for {scope.listed(missing)}."
        )
    return tuple(Necessity(each.path, each.piece, each.needed, each.reason) for each in records)
