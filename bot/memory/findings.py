"""An operator's 👎 or reply on a review finding is evidence."""

from crewline.bot.commands.order import Parts
from crewline.bot.memory import evidence
from crewline.bot.review.github.feedback import Feedback

_DISLIKE = "👎 on this review finding"


async def overhear(parts: Parts, feedback: Feedback) -> None:
    finding = feedback.finding
    await evidence.record(
        *(parts, feedback.repository, feedback.thread, feedback.operator),
        _DISLIKE if feedback.kind == "disliked" else feedback.text,
        about=f"The reviewer's finding on {finding.path}: {finding.claim}\n{finding.scenario}",
        url=feedback.url,
        key=feedback.key,
    )
