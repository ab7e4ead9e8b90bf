"""Answers the commands of REST and the CLI."""

import secrets
from dataclasses import dataclass

from crewline.bot.review.commands import (
    CancelReview,
    FindingView,
    GetReview,
    Remark,
    ReviewBranch,
    ReviewView,
)
from crewline.bot.review.desk import Desk
from crewline.bot.review.reviews import Reviews
from crewline.bot.review.scope import Verdict
from crewline.bot.review.values import File, Reported, Review, ReviewRequest, State
from crewline.runner.roles import REVIEW_LEAD
from crewline.runner.shipping.commands import CompareLocally
from crewline.runner.tasks.commands import ExplainRole
from crewline.runner.values import Cause
from crewline.runner.waking import woken_or_after

_WAIT_SECONDS = 20
_WHY_NOT = {
    None: "Not reached.",
    Verdict.REVIEW: "Not read.",
    Verdict.ELSEWHERE: "Belongs in another change:",
    Verdict.CLARIFY: "Needs clarification:",
    Verdict.SKIP: "Skipped:",
}


@dataclass(frozen=True)
class Local:
    desk: Desk
    reviews: Reviews

    async def start(self, command: ReviewBranch) -> ReviewView:
        runner = self.desk.crew.runner
        await runner.execute(ExplainRole(REVIEW_LEAD, command.target))  # Refuses a wrong target.
        found = await runner.execute(CompareLocally(command.folder, command.base))
        key = f"local:{secrets.token_hex(8)}"
        request = ReviewRequest(
            *(key, key, found.checkout, found.title),
            requirements=found.messages,
            focus=command.focus.strip(),
            target=command.target,
            merge_base=found.merge_base,
        )
        return view_of(await self.reviews.start(request))

    async def get(self, command: GetReview) -> ReviewView:
        news = self.desk.news(command.review)
        review = await self.reviews.get(command.review)
        if command.wait and review.state == State.RUNNING:
            await woken_or_after(news, _WAIT_SECONDS)
            review = await self.reviews.get(command.review)
        return view_of(review)

    async def cancel(self, command: CancelReview) -> ReviewView:
        review = await self.reviews.get(command.review)
        if review.state == State.RUNNING:
            await self.reviews.cancel(review.request.subject)
        return view_of(await self.reviews.get(review.id))


def view_of(review: Review) -> ReviewView:
    is_done = review.state == State.DONE
    cause = review.cause and f"({review.cause.replace('_', ' ')}) {review.problem}".strip()
    if review.cause is Cause.LOGIN:
        cause = f"{cause} Run `crewline auth {review.integration}`."
    removable = (each for each in review.necessity if not each.is_needed)
    return ReviewView(
        *(review.id, review.state, review.stage, cause, review.request.title),
        *(review.head, review.merge_base, review.group, review.is_complete),
        files=len(review.files),
        covered=sum(file.is_covered for file in review.files),
        not_reviewed=tuple(_why_not(f) for f in review.files if is_done and not f.is_covered),
        summary=review.summary,
        findings=tuple(map(_finding, review.findings if is_done else ())),
        refuted=len(review.refuted),
        removable=tuple(Remark(each.path, f"{each.piece}: {each.reason}") for each in removable),
    )


def _why_not(file: File) -> Remark:
    why = _WHY_NOT[file.verdict]
    return Remark(file.path, f"{why} {file.reason}" if why.endswith(":") else why)


def _finding(reported: Reported) -> FindingView:
    proof, refutation = reported.proof, reported.refutation
    return FindingView(
        **vars(reported.finding),
        proof=proof.outcome if proof else None,
        output=proof.output if proof and proof.holds else "",
        upheld_by=refutation.integration if refutation else None,
        is_folded=reported.is_folded,
    )
