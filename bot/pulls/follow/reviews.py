"""Which review threads ask something of the agent. Only operators' words and the App's count."""

from dataclasses import replace

from crewline.bot.commands.language import grammar
from crewline.bot.commands.order import Parts
from crewline.bot.commands.parsing import Call, parse
from crewline.bot.commands.retrying import patiently
from crewline.bot.github import Repository, Thread
from crewline.bot.github.review_threads import Remark, ReviewThread
from crewline.bot.intake import Happening, Kind
from crewline.bot.pulls.follow import rounds


async def read_review(
    parts: Parts, repository: Repository, text: Happening, plain: str
) -> tuple[Call, ...] | None:
    """On the crew's pull requests, a review with all its comments is one call of `fix`."""
    binding = parts.threads.find(text.thread)
    if not (binding and rounds.group_of(parts, text.thread)) or binding.listening is False:
        return None
    if text.kind is Kind.REVIEW_COMMENT:
        return ()  # GitHub gives even a lone one a review.
    if text.review_state == "dismissed":
        return ()
    asks = bool(plain) and text.review_state != "approved"
    if not (asks or await of_review(parts, repository, text.thread, text.object_id)):
        return ()
    return (rounds.call(rounds.Cause.REVIEW, plain, review=str(text.object_id)),)


async def of_review(
    parts: Parts, repository: Repository, pull: Thread, review: int
) -> list[ReviewThread]:
    """Not a command, which runs by itself, nor a reply to the reviewer, which answers that."""
    app = await patiently(parts.github.identity)

    def asks(remark: Remark) -> bool:
        return remark.review_id == review and bool(parse(remark.body, grammar(), app.slug).plain)

    return [
        thread
        for thread in await _trusted(parts, repository, pull, app.login)
        if not _is_by(thread.remarks[0], app.login) and any(map(asks, thread.remarks))
    ]


async def unanswered(parts: Parts, repository: Repository, pull: Thread) -> list[ReviewThread]:
    login = (await patiently(parts.github.identity)).login
    return [
        thread
        for thread in await _trusted(parts, repository, pull, login)
        if not thread.is_resolved
        and (len(thread.remarks) == 1 or not _is_by(thread.remarks[-1], login))
    ]


async def _trusted(
    parts: Parts, repository: Repository, pull: Thread, app: str
) -> list[ReviewThread]:
    """Without others' remarks, which the briefing quotes as they stood at the command."""

    async def counts(remark: Remark) -> bool:
        # An operator who mends a word in somebody's comment does not thereby adopt it.
        for user in (remark.author, remark.writer):
            is_app = user is not None and user.login == app
            if not (is_app or await parts.operators.include(repository, user)):
                return False
        return True

    threads = []
    for thread in await patiently(lambda: parts.pulls.review_threads(pull)):
        if remarks := [remark for remark in thread.remarks if await counts(remark)]:
            threads.append(replace(thread, remarks=tuple(remarks)))
    return threads


def _is_by(remark: Remark, login: str) -> bool:
    return remark.author is not None and remark.author.login == login
