"""Answers what the runner asks about a task that came from GitHub."""

import asyncio
from base64 import b64encode
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from crewline.bot.briefing.images import bring_images
from crewline.bot.briefing.recent import recent_discussion
from crewline.bot.briefing.remarks import Discussion, Remark
from crewline.bot.briefing.rendering import Setting, render
from crewline.bot.briefing.whole import whole_discussion
from crewline.bot.commands import ledger
from crewline.bot.commands.order import Parts
from crewline.bot.commands.pulls import PIN
from crewline.bot.commands.retrying import patiently
from crewline.bot.coordinator import requests
from crewline.bot.github import Refused, Repository, Thread
from crewline.bot.intake import Happening, Kind
from crewline.bot.publish.writes import DASHBOARD_MARKER
from crewline.runner.errors import UserError
from crewline.runner.masking import TOKEN_PATTERN
from crewline.runner.shipping.values import PushRefused, Refusal
from crewline.runner.skills import skill_text
from crewline.runner.values import Remote, Secrets

_FETCH_ONLY = {"contents": "read"}
_PUSH = {"contents": "write"}


class ThreadHost:
    def __init__(self, parts: Parts, home: Path | None) -> None:
        self._parts = parts
        self._home = home

    async def remote(
        self, repository: str, *, push: bool = False, fork: str | None = None
    ) -> Remote:
        found = self._repository(int(repository))
        if push:
            return await self._to_push(found, fork)
        try:
            return _remote(found.clone_url, await self._token(found, _FETCH_ONLY))
        except Refused as error:
            raise UserError(f"The App got no token for {found.full_name}. {error}") from error

    async def secrets(self) -> Secrets:
        return Secrets(frozenset(self._parts.publisher.filter.secrets()), TOKEN_PATTERN)

    def repository_names(self) -> dict[str, str]:
        return {str(each.id): each.full_name for each in self._parts.repositories.all()}

    def is_public(self, repository: str) -> bool:
        found = repository.isdecimal() and self._parts.repositories.get(int(repository))
        return bool(found and not found.private)

    async def context(self, task_key: str, after: str | None) -> str:
        whole_key = task_key
        # What follows a slash tells the tasks of one call apart.
        task_key, after = task_key.partition("/")[0], after and after.partition("/")[0]
        records = await ledger.find(self._parts.db, task_key, after)
        record, earlier = records.get(task_key), records.get(after)
        if record is None:
            return ""
        if earlier and earlier.thread != record.thread:
            earlier = None  # A standing group serves several threads.
        repository = self._repository(record.thread.repository)
        since = min(earlier.entry if earlier else record.entry, record.entry - 1)
        entries = await self._parts.inbox.history(record.thread, since, record.entry + 1)
        *news, command = (entry.happening for entry in entries)
        # A review's inline comments come separately, and may not be in the inbox yet.
        if earlier is None or command.kind is Kind.REVIEW:
            discussion = await self._whole(repository, command)
        else:
            discussion = recent_discussion(news, command)
        discussion = await self._without_own(discussion)
        setting = Setting(
            repository.full_name,
            command,
            partial(self._parts.operators.known, repository),
            newer_commits=bool(record.pinned and PIN.validate_json(record.pinned).newer_commits),
        )
        briefing = partial(render, skill_text("thread", self._home), discussion, setting)
        # Cleaning hostile text takes a while, and other threads must not wait for it.
        text = await asyncio.to_thread(briefing) if discussion.remarks else briefing()
        if earlier is None and await requests.find(self._parts.db, task_key):
            text = f"{skill_text('coordinator', self._home)}\n\n{text}"
        if self._has_public_pull(record.thread):
            text = f"{text}\n\n{skill_text('public-pull-request', self._home)}"
        images = await bring_images(self._parts, repository, command, whole_key)
        return f"{text}\n\n{images}".strip()

    async def _to_push(self, repository: Repository, fork: str | None) -> Remote:
        """A fork without the App takes its parent's token, if it lets maintainers push."""
        installed = self._parts.repositories.get(int(fork)) if fork else repository
        url = installed.clone_url if installed else await self._fork_url(repository, fork)
        holder = installed or repository
        # GitHub refuses a token that asks for more than was granted, and few grant `workflows`.
        with suppress(Refused):
            return _remote(url, await self._token(holder, _PUSH | {"workflows": "write"}))
        try:
            return _remote(url, await self._token(holder, _PUSH))
        except Refused as error:
            why = f"The App needs the permission `contents: write` on {holder.full_name}. {error}"
            raise PushRefused(Refusal.DENIED, why) from error

    async def _fork_url(self, parent: Repository, fork: str | None) -> str:
        ask = partial(self._parts.github.request, "GET", f"/repositories/{fork}")
        try:
            answer = await patiently(lambda: ask(installation=parent.installation))
        except Refused as error:
            why = "The fork has been deleted, or the App cannot see it."
            raise PushRefused(Refusal.GONE, why) from error
        return str(answer.json()["clone_url"])

    async def _token(self, repository: Repository, permissions: Mapping[str, str]) -> str:
        return await patiently(lambda: self._parts.github.narrow_token(repository, permissions))

    def _has_public_pull(self, thread: Thread) -> bool:
        """Whether its group began in private, and has opened a pull request in public."""
        threads, is_exposed = self._parts.threads, self._parts.publisher.is_exposed
        if (binding := threads.find(thread)) is None:
            return False
        return any(is_exposed(each, binding.group) for each in threads.of_group(binding.group))

    async def _whole(self, repository: Repository, command: Happening) -> Discussion:
        try:
            return await patiently(
                lambda: whole_discussion(self._parts.github, repository, command)
            )
        except Refused as error:
            raise UserError(f"The App could not read the thread. {error}") from error

    async def _without_own(self, discussion: Discussion) -> Discussion:
        """Dashboards never count. Its own answers are news only to a session that is new."""
        if not any(remark.author and remark.author.is_bot for remark in discussion.remarks):
            return discussion
        login = (await patiently(self._parts.github.identity)).login

        def belongs(remark: Remark) -> bool:
            if remark.author is None or remark.author.login != login:
                return True
            is_answer = remark.body is not None and not remark.body.startswith(DASHBOARD_MARKER)
            return is_answer and discussion.title is not None

        return replace(discussion, remarks=tuple(filter(belongs, discussion.remarks)))

    def _repository(self, id: int) -> Repository:
        if repository := self._parts.repositories.get(id):
            return repository
        raise UserError("The App is no longer installed on this repository. Install it again.")


def _remote(url: str, token: str) -> Remote:
    return Remote(url, "Basic " + b64encode(f"x-access-token:{token}".encode()).decode())
