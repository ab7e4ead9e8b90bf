"""Reads settled inbox entries for operators' words. Nobody else's are ever handed on."""

import asyncio
import logging
from collections.abc import Sequence
from typing import NoReturn

from crewline.bot.commands import ledger
from crewline.bot.commands.authorship import foreign_texts
from crewline.bot.commands.ledger import ASIDE, Record
from crewline.bot.commands.order import Parts
from crewline.bot.github import Refused, Repository
from crewline.bot.intake import Entry, Happening, Kind
from crewline.bot.memory import evidence
from crewline.runner.errors import UserError
from crewline.runner.memory.learning_commands import WithdrawEvidence
from crewline.runner.storage import Schema

log = logging.getLogger(__name__)

SCHEMA = Schema(
    "memory-overhearing",
    [
        """
        CREATE TABLE memory_overheard (entry INTEGER NOT NULL);
        INSERT INTO memory_overheard VALUES (0);
        """
    ],
)

_AFTER_THE_COMMAND_SECONDS = 0.25
_PAUSE_AFTER_FAULT = 60
_SKIPS_PER_COMMIT = 200


class Overhearing:
    def __init__(self, parts: Parts) -> None:
        self._parts = parts
        self.woken = asyncio.Event()
        self._heard = self._saved = 0

    async def run(self) -> NoReturn:
        [[self._saved]] = await self._parts.db.all("SELECT entry FROM memory_overheard")
        self._heard = self._saved
        while True:
            self.woken.clear()
            try:
                await self._catch_up()
            except Exception:
                log.exception("Memory could not read the inbox, and will try again")
                await asyncio.sleep(_PAUSE_AFTER_FAULT)
                continue
            await self.woken.wait()
            await asyncio.sleep(_AFTER_THE_COMMAND_SECONDS)

    async def _catch_up(self) -> None:
        inbox = self._parts.inbox
        if (last := await inbox.last_settled()) <= self._heard:
            return
        async for number, entry in inbox.follow(self._heard):
            if number > last:
                return
            told = [await self._hear(each) for each in await self._with_forerunners(entry)]
            if any(told) or number - self._saved >= _SKIPS_PER_COMMIT:
                async with self._parts.db.write() as tx:
                    await tx.run("UPDATE memory_overheard SET entry = ?", (number,))
                self._saved = number
            self._heard = number
            if number == last:
                return

    async def _with_forerunners(self, entry: Entry) -> list[Entry]:
        """A correction often comes first, and the command that brings the crew in after it."""
        parts, thread = self._parts, entry.happening.thread
        if parts.threads.find(thread) is None:
            return []
        [[first]] = await parts.db.all(
            "SELECT min(entry) FROM calls WHERE repository = ? AND number = ?",
            (thread.repository, thread.number),
        )
        earlier = await parts.inbox.history(thread, None, entry.id) if first == entry.id else []
        return list({each.happening.subject: each for each in (*earlier, entry)}.values())

    async def _hear(self, entry: Entry) -> bool:
        """Whether the runner was told anything."""
        parts, text = self._parts, entry.happening
        if text.kind is Kind.DELETED:
            await parts.runner.execute(WithdrawEvidence(text.subject))
            return True
        repository = parts.repositories.get(text.thread.repository)
        if not (repository and text.by_person and text.actor):
            return False
        try:
            if not await self._is_all_operators(repository, text):
                return False
            calls = [r for r in await ledger.around(parts.db, entry) if r.subject == text.subject]
            body = worth_keeping(text.body, calls)
            if not (body or text.edited):
                return False
            about = f"On {text.path}" if text.path else ""
            await evidence.record(
                *(parts, repository, text.thread, text.actor, body),
                about=about,
                url=text.url,
                key=text.subject,
            )
        except (Refused, UserError) as error:
            log.warning("Memory passes over %s. %s", text.url, error)
        return True

    async def _is_all_operators(self, repository: Repository, text: Happening) -> bool:
        """An operator who mends a word in another's text does not thereby adopt it."""
        parts = self._parts
        if not await parts.operators.include(repository, text.actor):
            return False
        if not text.edited:
            return True
        return await foreign_texts(parts.github, parts.operators, repository, text) == []


def worth_keeping(body: str, calls: Sequence[Record]) -> str:
    """A bare command teaches nothing, and `/crew memory drop` must not teach what it drops.

    A reply to a finding comes from the reviewer, with the finding.
    """
    others = [r.call for r in calls if r.call.verb != "memory" and ASIDE not in r.call.args]
    if len(others) < len(calls):
        return "\n\n".join(call.text for call in others).strip()
    is_bare = calls and not any(call.text for call in others)
    return "" if is_bare and len(body.strip().splitlines()) <= len(calls) else body.strip()
