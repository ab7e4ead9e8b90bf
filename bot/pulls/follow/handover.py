"""The way in for a reviewer: its findings go to the pull request's author as one round."""

from collections.abc import Sequence
from dataclasses import dataclass

from pydantic import TypeAdapter

from crewline.bot.commands.language import VERBS
from crewline.bot.commands.order import Parts
from crewline.bot.github import Thread
from crewline.bot.pulls.follow import rounds


@dataclass(frozen=True)
class Finding:
    text: str
    """The author gets it as quoted data."""
    path: str = ""
    line: int | None = None
    comment: int | None = None
    """The id of the review comment that shows it, if there is one. It gets the author's reply."""


FINDINGS = TypeAdapter(tuple[Finding, ...])


async def hand_over(
    parts: Parts, pull: Thread, key: str, commit: str, findings: Sequence[Finding]
) -> bool:
    """Have the author mend what a review of `commit` found. Repeating a key starts nothing more.

    False means that no agent will: there are no findings, the crew did not open the pull request,
    it is closed, or the plugin `pulls` is off. Call the operator yourself then.

    Otherwise the operator hears the outcome, and a mend shows as a new head. The round counts
    toward `plugins.pulls.follow_ups`, and past that the operator is asked instead. It is dropped
    if `commit` is no longer the head, or the agent has been stopped. Not inside a transaction.
    """
    verb = VERBS.get(rounds.VERB)
    if not (findings and verb and verb.is_listed and rounds.group_of(parts, pull)):
        return False
    listed = FINDINGS.dump_json(tuple(findings)).decode()
    round = rounds.call(rounds.Cause.FINDINGS, commit=commit, findings=listed)
    await rounds.start(parts, pull, f"findings:{key}", round)
    return True
