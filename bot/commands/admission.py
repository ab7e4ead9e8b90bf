"""Decides whether something that was written is an operator's command, and reads it."""

import asyncio
import logging
from collections.abc import Callable
from dataclasses import dataclass, replace

from crewline.bot.commands import built_calls
from crewline.bot.commands.authorship import foreign_texts, own_lines
from crewline.bot.commands.decision_verbs import ANSWER, answers_a_question
from crewline.bot.commands.language import VERBS, grammar_in
from crewline.bot.commands.order import Parts
from crewline.bot.commands.parsing import (
    REQUEST,
    Call,
    Reading,
    may_hold_command,
    mistyped_prefix,
    parse,
    verbs_begun,
)
from crewline.bot.commands.retrying import patiently
from crewline.bot.github import GitHub, Repository, User
from crewline.bot.intake import Entry, Happening, Kind
from crewline.bot.triggers.forms import read_form
from crewline.runner import audit

log = logging.getLogger(__name__)

_QUICK_TO_PARSE = 4096


@dataclass(frozen=True)
class Admitted:
    repository: Repository
    operator: User
    reading: Reading


@dataclass(frozen=True)
class Dismissed:
    reason: str
    outcome: str = "ignored"


async def admit(parts: Parts, entry: Entry) -> Admitted | Dismissed:
    """An operator's command, or the outcome with which to settle anything else."""
    text, actor = entry.happening, entry.happening.actor
    repository = parts.repositories.get(text.thread.repository)
    by_bot = any(user and user.is_bot for user in (text.author, actor))
    if text.kind.is_trigger and repository is not None:
        return await _admit_trigger(parts, repository, text)
    if repository is None:
        return Dismissed("the App is not installed on this repository")
    if not text.kind.is_text:
        return Dismissed("it is a change to the thread, which is noted but is no command")
    if by_bot:
        return Dismissed("a bot wrote it")
    if text.created_at < parts.inbox.texts_since:
        return Dismissed("it was first written before Crewline's first start")
    slug = (await patiently(parts.github.identity)).slug if "@" in text.body else None
    if actor is None or not parts.operators.could_include(actor):
        if may_hold_command(text.body, slug):
            return _refuse(repository, text, "they are not an operator")
        return Dismissed("it holds no command, and is not an operator's")

    reading = await _read(parts, text, slug)
    is_plain = not reading.calls and not reading.near_misses
    implied = await _implied(parts, repository, text, reading) if is_plain else None
    if implied == ():
        return Dismissed("it is part of a review, and asks for nothing by itself")
    if is_plain and not implied and (why := await _unheard(parts, repository, entry, reading)):
        return Dismissed(f"it holds no command, and {why}")
    if not await parts.operators.include(repository, actor):
        return _refuse(repository, text, "they are not an operator")
    if text.edited:
        foreign = await foreign_texts(parts.github, parts.operators, repository, text)
        if foreign is None:
            return _refuse(repository, text, "its edit history does not show who wrote it")
        if foreign:
            reading = await _parse(parts, text, slug, own_lines(foreign, slug))
            if not reading.calls and not reading.near_misses:
                return _refuse(repository, text, "someone who is not an operator wrote it")
    if implied:
        reading = Reading(implied)
    elif is_plain:
        miss = mistyped_prefix(reading.plain)
        name = ANSWER if await answers_a_question(parts, text) else REQUEST
        reading = Reading(near_misses=(miss,)) if miss else Reading((Call(name, reading.plain),))
    return Admitted(repository, actor, reading)


async def _admit_trigger(
    parts: Parts, repository: Repository, text: Happening
) -> Admitted | Dismissed:
    """Its words are the config's. The thread's own reach the agent only as quoted data."""
    if text.actor is None or not await parts.operators.include(repository, text.actor):
        return _refuse(repository, text, f"only an operator's {text.kind} starts work")
    if text.kind in (Kind.DELEGATION, Kind.FOLLOW_UP):
        return Admitted(repository, text.actor, Reading(built_calls.load(text.body)))
    reading = await _parse(parts, text, None)
    if not reading.calls and not reading.near_misses:
        reading = Reading((Call(REQUEST, text.body),))
    elif reading.near_misses:  # The rest may depend on a mistyped role or target.
        reading = Reading(near_misses=reading.near_misses)
    return Admitted(repository, text.actor, reading)


async def _read(parts: Parts, text: Happening, slug: str | None) -> Reading:
    """A text that is all the actor's. If it comes from an issue form, its fields count too."""
    if text.kind is not Kind.ISSUE or (form := read_form(text.body)) is None:
        return await _parse(parts, text, slug)
    reading = await _parse(parts, replace(text, body=form.request), slug)
    return replace(reading, calls=form.set_up + reading.calls)


async def _parse(
    parts: Parts,
    text: Happening,
    slug: str | None,
    is_own: Callable[[str], bool] = lambda line: True,
) -> Reading:
    forms = await grammar_in(parts, text.thread, verbs_begun(text.body, VERBS, slug))
    if len(text.body) <= _QUICK_TO_PARSE:
        return parse(text.body, forms, slug, is_own)
    return await asyncio.to_thread(parse, text.body, forms, slug, is_own)


async def _implied(
    parts: Parts, repository: Repository, text: Happening, reading: Reading
) -> tuple[Call, ...] | None:
    if text.kind in (Kind.REVIEW, Kind.REVIEW_COMMENT):
        for read in tuple(parts.threads.review_readers):
            if (calls := await read(repository, text, reading.plain)) is not None:
                return calls
    return None


async def _unheard(
    parts: Parts, repository: Repository, entry: Entry, reading: Reading
) -> str | None:
    """Why a plain text is no request, if it is none."""
    text = entry.happening
    if text.kind is Kind.ISSUE:
        return "an issue's body needs one"
    if not reading.plain:
        return "is empty, only quotes, or is addressed to someone else"
    if text.edited:
        # Mending a word in an old remark is not a new request.
        earlier = await parts.inbox.history(text.thread, None, entry.id)
        if any(each.happening.subject == text.subject for each in earlier):
            return "is an edit of an earlier remark"
    if not await parts.threads.listens(repository, text):
        return "this thread does not listen to plain comments"
    if await _is_part_of_a_review(parts.github, repository, text):
        return "its review's body speaks for it"
    return None


async def _is_part_of_a_review(github: GitHub, repository: Repository, text: Happening) -> bool:
    """A review's body speaks for its inline comments. GitHub gives a lone one an empty review."""
    if text.review_id is None:
        return False
    # Not from the inbox, which the review may reach after its comments.
    path = f"{repository.path}/pulls/{text.thread.number}/reviews/{text.review_id}"
    review = await patiently(
        lambda: github.request("GET", path, installation=repository.installation)
    )
    return bool((review.json()["body"] or "").strip())


def _refuse(repository: Repository, text: Happening, reason: str) -> Dismissed:
    who = f"{text.actor.login} (id {text.actor.id})" if text.actor else "an unknown account"
    where = f"{repository.full_name}#{text.thread.number}"
    log.info("Refused a command from %s in %s: %s", who, where, reason)
    login, user_id = (text.actor.login, text.actor.id) if text.actor else (who, None)
    about = {"reason": reason, "url": text.url, "trace": text.subject, "user_id": user_id}
    with audit.through("github"):
        audit.record(login, "a command", "refused", **about)
    return Dismissed(reason, "refused")
