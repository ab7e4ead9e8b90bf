"""Settles decisions by ticks and reactions. It polls, but only while something is open."""

import asyncio
import json
import logging
import time
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from typing import NoReturn

from crewline.bot.briefing.revisions import Revision, fetch_revisions
from crewline.bot.commands.order import Parts
from crewline.bot.decisions import ballots, wording
from crewline.bot.decisions.ballots import Ballot
from crewline.bot.decisions.ticks import ticked
from crewline.bot.decisions.wording import Choice
from crewline.bot.github import GitHubError, Json, PageCache, Refused, Repository, User, timestamp
from crewline.bot.intake.events import MALFORMED
from crewline.runner.decisions.commands import Allow, Answer, Deny
from crewline.runner.errors import Unreachable, UserError
from crewline.runner.waking import woken_or_after

log = logging.getLogger(__name__)

EAGER_SECONDS = 1.5
PATIENT_SECONDS = 15.0
_EAGER_FOR = 600
_SECONDS_PER_BALLOT = 0.25
"""Keeps many open decisions well within GitHub's 900 requests a minute."""
_LOOKS_AT_HISTORY = 10
_MISSING: tuple[None, Json] = (None, {})
_ALLOW, _DENY = Choice("", "allow"), Choice("", "deny")


@dataclass(frozen=True)
class Vote:
    at: float
    voter: User | None
    choice: Choice


class _Edited(Exception):
    """The comment may have shown something other than what would happen."""


class Watcher:
    def __init__(self, parts: Parts) -> None:
        self._parts = parts
        self._woken = asyncio.Event()
        self._edits: list[Json] = []
        self._open: list[Ballot] = []
        self._due: dict[int, float] = {}
        self._comments: dict[int, tuple[str | None, Json]] = {}
        self._reactions: dict[int, PageCache] = {}
        self._counted: dict[int, object] = {}
        self._looks = Counter[int]()
        self._started_at = time.time()

    def wake(self) -> None:
        self._woken.set()

    def overhear(self, event: str | None, body: bytes) -> None:
        """A verified webhook. It only saves time: a poll finds any tick that this misses."""
        if self._open and event == "issue_comment" and b'"changes"' in body:
            with suppress(ValueError):
                self._edits.append(json.loads(body))
                self.wake()

    async def run(self) -> NoReturn:
        while True:
            self._woken.clear()
            pause: float | None = PATIENT_SECONDS
            try:
                pause = await self._round()
            except Exception:
                log.exception("Could not look at the open decisions")
            await woken_or_after(self._woken, pause)

    async def _round(self) -> float | None:
        """Returns the seconds until the next, or None if nothing is open."""
        self._open = await ballots.watched(self._parts.db)
        while self._edits:
            with suppress(*MALFORMED, GitHubError, Unreachable):
                await self._take_edit(self._edits.pop(0))
        numbers = {ballot.decision.number for ballot in self._open}
        for kept in (self._due, self._comments, self._reactions, self._counted, self._looks):
            for number in kept.keys() - numbers:
                del kept[number]
        await asyncio.gather(*map(self._look_if_due, self._open))
        return max(min(self._due.values()) - time.monotonic(), 0) if self._due else None

    async def _take_edit(self, payload: Json) -> None:
        comment, before = payload["comment"], payload["changes"]["body"]["from"]
        for ballot in (each for each in self._open if each.comment_id == comment["id"]):
            old, new = _ticked(ballot, before), _ticked(ballot, comment["body"])
            repository = self._parts.repositories.get(ballot.shown_in)
            if old is None or new is None or repository is None:
                self._due.pop(ballot.decision.number, None)
            elif len(new - old) == 1:
                choice = ballot.form.choices[min(new - old)]
                await self._cast(ballot, repository, Vote(0, User.parse(payload["sender"]), choice))

    async def _look_if_due(self, ballot: Ballot) -> None:
        number, now = ballot.decision.number, time.monotonic()
        if now < self._due.get(number, 0):
            return
        is_fresh = time.time() - ballot.decision.created_at < _EAGER_FOR
        pause = EAGER_SECONDS if is_fresh else PATIENT_SECONDS
        self._due[number] = now + max(pause, (len(self._open) - 1) * _SECONDS_PER_BALLOT)
        if ballot.comment_id and (repository := self._parts.repositories.get(ballot.shown_in)):
            try:
                await self._look(ballot, repository)
            except _Edited:
                async with self._parts.db.write() as tx:
                    if await ballots.stop_watching(tx, number):
                        body = wording.once_edited(ballot.decision, ballot.form)
                        await self._parts.publisher.outbox.rewrite(tx, ballot.key, body)
            except (GitHubError, Unreachable) as error:
                log.warning("Could not look at decision %d: %s", number, error)
                self._due[number] = now + PATIENT_SECONDS

    async def _look(self, ballot: Ballot, repository: Repository) -> None:
        number = ballot.decision.number
        if (comment := await self._comment(ballot, repository)) is None:
            return
        if (ticks := _ticked(ballot, comment["body"])) is None:
            raise _Edited
        votes = await self._thumbs(ballot, repository, comment)
        was_edited = bool(ticks) or comment["updated_at"] != comment["created_at"]
        state = comment["body"], comment["updated_at"], votes
        # After a crash in mid-post, the outbox may have written over a tick within the same second.
        was_unwatched = ballot.decision.created_at < self._started_at
        if not (votes or was_edited or was_unwatched) or self._counted.get(number) == state:
            return
        node = comment["node_id"]
        histories = await fetch_revisions(self._parts.github, repository.installation, [node])
        history = histories.get(node, [])
        if was_edited and not (history and _ticked(ballot, history[-1].body) == ticks):
            self._looks[number] += 1  # GraphQL can lag behind REST.
            if self._looks[number] > _LOOKS_AT_HISTORY:
                raise _Edited
            return
        for vote in sorted([*_ticks_in(ballot, history), *votes], key=_first_then_safest):
            if await self._cast(ballot, repository, vote):
                break
        self._counted[number] = state

    async def _comment(self, ballot: Ballot, repository: Repository) -> Json | None:
        """One that has been deleted is posted again, since the agent still waits."""
        number, path = ballot.decision.number, _path(ballot, repository)
        etag, known = self._comments.get(number, _MISSING)
        try:
            response = await self._parts.github.request(
                "GET", path, installation=repository.installation, etag=etag
            )
        except Refused as refusal:
            if refusal.status != 404:
                raise
            # A new comment can be missing for a moment, so it has to be missing twice.
            if self._comments.pop(number, None) != _MISSING:
                self._comments[number] = _MISSING
                return None
            async with self._parts.db.write() as tx:
                await self._parts.publisher.outbox.post_again(tx, ballot.key)
            return None
        if response.status_code != 304:
            known = response.json()
            self._comments[number] = response.headers.get("etag"), known
        return known

    async def _thumbs(self, ballot: Ballot, repository: Repository, comment: Json) -> list[Vote]:
        meanings = {"-1": _DENY}
        if any(each.action == "allow" for each in ballot.form.choices):
            meanings["+1"] = _ALLOW
        if not any(comment["reactions"][content] for content in meanings):
            return []
        reactions = self._parts.github.pages(
            f"{_path(ballot, repository)}/reactions",
            installation=repository.installation,
            cache=self._reactions.setdefault(ballot.decision.number, {}),
        )
        return [
            Vote(timestamp(each["created_at"]), User.parse(each["user"]), meanings[each["content"]])
            async for each in reactions
            if each["content"] in meanings
        ]

    async def _cast(self, ballot: Ballot, repository: Repository, vote: Vote) -> bool:
        """Whether it was an operator's."""
        if not (vote.voter and await self._parts.operators.include(repository, vote.voter)):
            return False
        number, by, choice = ballot.decision.number, vote.voter.login, vote.choice
        command: Allow | Deny | Answer = Deny(number, by=by)
        if choice.action == "answer":
            command = Answer(number, choice.answer, by)
        elif choice.action != "deny":
            command = Allow(
                number, choice.action == "always", by, everywhere=choice.action == "everywhere"
            )
        try:
            await self._parts.runner.execute(command)
        except Unreachable:
            raise  # The vote stays on the comment, where a later look finds it.
        except UserError:
            pass  # Another answer was first, and the comment is about to say so.
        return True


def _ticks_in(ballot: Ballot, history: list[Revision]) -> list[Vote]:
    """A tick is whoever's made it. An edit that ticks several boxes chooses none."""
    votes, before = [], set[int]()
    for revision in history:
        if (now := _ticked(ballot, revision.body)) is None:
            raise _Edited
        if len(now - before) == 1:
            choice = ballot.form.choices[min(now - before)]
            votes.append(Vote(revision.at, revision.editor, choice))
        before = now
    return votes


def _ticked(ballot: Ballot, body: str | None) -> set[int] | None:
    ours = wording.while_open(ballot.decision, ballot.form)
    return None if body is None else ticked(ours, len(ballot.form.choices), body)


def _first_then_safest(vote: Vote) -> tuple[float, bool]:
    return vote.at, vote.choice.action != "deny"


def _path(ballot: Ballot, repository: Repository) -> str:
    return f"{repository.path}/issues/comments/{ballot.comment_id}"
