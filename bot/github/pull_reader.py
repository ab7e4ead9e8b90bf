"""Reads pull requests and their CI. Asking again about what has not changed costs no quota."""

import logging
import time
from dataclasses import dataclass, field

from crewline.bot.github.ci import CI, Check, current, failing_part, shorten
from crewline.bot.github.client import GitHub, PageCache
from crewline.bot.github.connection import decoded
from crewline.bot.github.errors import Refused
from crewline.bot.github.pulls import Pull
from crewline.bot.github.repositories import Repositories
from crewline.bot.github.review_threads import ReviewThread, read_threads
from crewline.bot.github.values import Json, Repository, Thread

log = logging.getLogger(__name__)

_PULLS_KEPT = 500
_LOG_BYTES = 4 * 2**20
_REFUSAL_HOLDS = 600


@dataclass
class _Known:
    pull: Pull | None = None
    etag: str | None = None
    commit: str = ""
    pages: PageCache = field(default_factory=dict)


class PullReader:
    """Every method can raise a `GitHubError`."""

    def __init__(self, github: GitHub, repositories: Repositories) -> None:
        self._github = github
        self._repositories = repositories
        self._known: dict[Thread, _Known] = {}
        self._refused_until: dict[tuple[int, str], float] = {}

    async def get(self, thread: Thread) -> Pull:
        repository, known = self._repository(thread), self._recall(thread)
        path, pull = f"{repository.path}/pulls/{thread.number}", known.pull
        response = await self._github.request(
            "GET", path, installation=repository.installation, etag=known.etag
        )
        if pull is None or response.status_code != 304:
            pull = Pull.parse(repository.id, decoded(response))
            known.pull, known.etag = pull, response.headers.get("etag")
        return pull

    async def ci(self, thread: Thread, commit: str) -> CI:
        """Without the kinds of check that the App may not read."""
        repository, known = self._repository(thread), self._recall(thread)
        if known.commit != commit:
            known.commit, known.pages = commit, {}
        own, pages = (await self._github.identity()).id, known.pages
        runs = await self._list(repository, f"commits/{commit}/check-runs", "check_runs", pages)
        runs = [run for run in runs if (run["app"] or {}).get("id") != own]
        if len({run["name"] for run in runs}) < len(runs):
            started = await self._list(
                repository, "actions/runs", "workflow_runs", pages, head_sha=commit
            )
            runs = current(runs, started)
        statuses = await self._list(repository, f"commits/{commit}/status", "statuses", pages)
        checks = [*map(Check.of_run, runs), *map(Check.of_status, statuses)]
        return CI(commit, tuple(sorted(checks, key=lambda check: (check.name, check.id))))

    async def failure(self, thread: Thread, check: Check, limit: int = 8000) -> str:
        """The failing step of its log, else what the check says, in at most `limit` characters."""
        if check.has_log:
            repository = self._repository(thread)
            path = f"{repository.path}/actions/jobs/{check.id}/logs"
            try:
                tail = await self._github.download(path, repository.installation, _LOG_BYTES)
            except Refused as refusal:  # Logs expire, and need a permission of their own.
                return shorten(
                    f"{check.report}\n\nIts log cannot be read. {refusal}".strip(), limit
                )
            return failing_part(tail.decode(errors="replace"), limit)
        return shorten(check.report, limit)

    async def review_threads(self, thread: Thread) -> list[ReviewThread]:
        """GraphQL has no conditional requests, so this one always counts."""
        return await read_threads(self._github, self._repository(thread), thread.number)

    async def _list(
        self, repository: Repository, place: str, key: str, pages: PageCache, **params: str
    ) -> list[Json]:
        # A refusal counts against the quota, so it is not asked for at every look.
        if time.monotonic() < self._refused_until.get((repository.id, key), 0):
            return []
        path, installation = f"{repository.path}/{place}", repository.installation
        listing = self._github.pages(
            path, installation=installation, params=params, key=key, cache=pages
        )
        try:
            return [item async for item in listing]
        except Refused as refusal:
            if refusal.status != 403:
                raise
            if (repository.id, key) not in self._refused_until:
                log.warning("Cannot read all the CI of %s. %s", repository.full_name, refusal)
            self._refused_until[repository.id, key] = time.monotonic() + _REFUSAL_HOLDS
            return []

    def _repository(self, thread: Thread) -> Repository:
        if (repository := self._repositories.get(thread.repository)) is None:
            raise Refused(404, "The App is not installed on the repository.")
        return repository

    def _recall(self, thread: Thread) -> _Known:
        known = self._known[thread] = self._known.pop(thread, _Known())
        if len(self._known) > _PULLS_KEPT:
            del self._known[next(iter(self._known))]
        return known
