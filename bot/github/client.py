"""REST and GraphQL calls as the App or one of its installations."""

from __future__ import annotations

import re
import time
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self
from urllib.parse import quote

from crewline.bot.github.clock import Clock
from crewline.bot.github.connection import (
    Connection,
    Params,
    complaint,
    decoded,
    error_codes,
    failure,
)
from crewline.bot.github.credentials import AppKey, Tokens
from crewline.bot.github.errors import GitHubError, RateLimited, Refused, Unavailable
from crewline.bot.github.limits import Limits, Resource, is_throttled
from crewline.bot.github.values import App, Json, Repository, User
from crewline.bot.settings import GitHubServer, GitHubSettings
from crewline.runner import pulse
from crewline.runner.files import Followed

if TYPE_CHECKING:
    import httpx

PAGE_SIZE = 100
_LONGEST_CALL = 900
"""While GitHub is silent, calls queue for a token, each behind the others' time-outs."""
_OUTAGE = re.compile("something went wrong|SERVICE_UNAVAILABLE", re.IGNORECASE)
"""GraphQL reports its time-outs and outages under 200."""


@dataclass(frozen=True)
class Page:
    items: list[Json]
    next: str | None
    etag: str | None


PageCache = dict[str, Page]
"""The pages of one list as last read. With it, an unchanged page costs no quota."""


class GitHub:
    def __init__(
        self,
        settings: GitHubSettings,
        connection: Connection,
        key: Callable[[], AppKey],
        clock: Clock,
    ) -> None:
        self.clock = clock
        self.limits = Limits(clock)
        self.trouble: str | None = None
        """Why the last call failed, if an outage, a rate limit or the App's key was the cause."""
        self._graphql_url = settings.graphql_url
        self._connection = connection
        self._key = key
        self._tokens = Tokens(self._mint, clock)
        self._narrow: dict[tuple[object, ...], Tokens] = {}
        self.app: App | None = None
        """What `identity` found, once it has been called."""

    @classmethod
    @asynccontextmanager
    async def open(
        cls, settings: GitHubSettings, keys: Path, *, local_time: Callable[[], float] = time.time
    ) -> AsyncIterator[Self]:
        """Makes no call. Raises `UserError` if the App's key cannot be used."""
        clock = Clock(local_time)
        path = settings.private_key_path(keys)
        key = Followed(path, lambda: AppKey(settings.app_id, path, clock))
        async with Connection.open(settings, clock) as connection:
            yield cls(settings, connection, key, clock)

    async def identity(self) -> App:
        if self.app is None:
            app = decoded(await self.request("GET", "/app", installation=None))
            owner = app.get("owner") or {}  # An enterprise has no login.
            self.app = App(
                id=app["id"],
                slug=app["slug"],
                name=app["name"],
                owner=User.parse(owner) if "login" in owner else None,
                permissions=app["permissions"],
                events=tuple(app["events"]),
                html_url=app["html_url"],
            )
        return self.app

    async def request(
        self,
        method: str,
        path: str,
        *,
        installation: int | None,
        json: Any = None,
        params: Params | None = None,
        etag: str | None = None,
        is_download: bool = False,
    ) -> httpx.Response:
        """Returns a 2xx or a 304, else raises a `GitHubError`. No installation means the App's JWT.

        A stale credential is renewed and the call made once more. Nothing else is repeated, as
        only the caller knows whether that is safe.
        """
        try:
            with pulse.allowing(_LONGEST_CALL):
                response = await self._request(
                    method, path, installation, json, params, etag, is_download
                )
        except GitHubError as error:
            was_heard = isinstance(error, Refused) and error.status != 401
            self.trouble = None if was_heard else str(error)
            raise
        self.trouble = None
        return response

    async def _request(
        self,
        method: str,
        path: str,
        installation: int | None,
        json: Any,
        params: Params | None,
        etag: str | None,
        is_download: bool,
    ) -> httpx.Response:
        resource: Resource = "graphql" if path == self._graphql_url else "core"
        if wait := self.limits.wait(installation, resource):
            raise RateLimited(wait)
        send = partial(
            self._connection.send,
            method,
            path,
            json=json,
            params=params,
            etag=etag,
            is_download=is_download,
        )
        if installation is None:
            response = await self._as_app(send)
        else:
            response = await self._as_installation(send, installation)
        self.limits.observe(installation, resource, response.headers)
        if response.is_success or response.status_code == (302 if is_download else 304):
            return response
        message = complaint(response)
        if is_throttled(response.status_code, response.headers, message, error_codes(response)):
            raise self.limits.throttled(installation, resource, response.headers)
        if response.status_code == 401 and self.clock.problem:
            message = f"{message} ({self.clock.problem})"
        raise failure(response.status_code, message)

    async def page(
        self,
        path: str,
        *,
        installation: int | None,
        params: Params | None = None,
        key: str | None = None,
        known: Page | None = None,
    ) -> Page:
        """One page of a list. `known` itself comes back if it still holds."""
        # A full last page stays the same when a row is added after it.
        trusted = known and (known.next or len(known.items) < PAGE_SIZE)
        etag = known.etag if known and trusted else None
        response = await self.request(
            "GET", path, installation=installation, params=params, etag=etag
        )
        if known and response.status_code == 304:
            return known
        body = decoded(response)
        following = response.links.get("next", {}).get("url")
        return Page(body[key] if key else body, following, response.headers.get("etag"))

    async def pages(
        self,
        path: str,
        *,
        installation: int | None,
        params: Params | None = None,
        key: str | None = None,
        cache: PageCache | None = None,
    ) -> AsyncGenerator[Json, None]:
        """Every item of a list. `key` names their field, if the answer is no array."""
        cache = {} if cache is None else cache
        url: str | None = path
        query: Params | None = {"per_page": PAGE_SIZE, **(params or {})}
        while url:
            page = cache[url] = await self.page(
                url, installation=installation, params=query, key=key, known=cache.get(url)
            )
            for item in page.items:
                yield item
            url, query = page.next, None

    async def download(self, path: str, installation: int, most: int) -> bytes:
        """The last `most` bytes of a file that the API redirects to."""
        found = await self.request("GET", path, installation=installation, is_download=True)
        if not found.has_redirect_location:
            return found.content[-most:]
        return await self._connection.tail(found.url.join(found.headers["location"]), most)

    async def graphql(self, query: str, variables: Mapping[str, Any], *, installation: int) -> Json:
        """The answer's `data`, where what does not exist is None, or left out of its list."""
        request = {"query": query, "variables": dict(variables)}
        response = await self.request(
            "POST", self._graphql_url, installation=installation, json=request
        )
        answer = decoded(response)
        data: Json | None = answer.get("data")
        errors = answer.get("errors") or ()
        if data is not None and all(error.get("type") == "NOT_FOUND" for error in errors):
            for value in data.values():  # The top's own `nodes` stay in line with their ids.
                _close_gaps(value)
            return data
        message = complaint(response)
        if is_throttled(response.status_code, response.headers, message, error_codes(response)):
            raise self.limits.throttled(installation, "graphql", response.headers)
        if not errors or _OUTAGE.search(message):
            raise Unavailable(f"GitHub could not finish a query: {message}")
        raise Refused(response.status_code, message)

    async def token(self, installation: int) -> str:
        """An installation token that is good for at least five more minutes."""
        return (await self._tokens.get(installation)).value

    async def narrow_token(
        self, repository: Repository, permissions: Mapping[str, str], *, lent: bool = False
    ) -> str:
        """A token for one repository and these permissions, which GitHub has been seen to accept.

        One that is `lent` is tried each time, as its holder can revoke it.
        """
        assert permissions, "GitHub reads none as all."
        scope = {"repository_ids": [repository.id], "permissions": dict(permissions)}
        key = (repository.id, lent, *sorted(permissions.items()))
        tokens = self._narrow.setdefault(key, Tokens(partial(self._mint, scope=scope), self.clock))
        token = await tokens.get(repository.installation)
        if lent or not token.accepted:
            trial = partial(self._connection.send, "GET", f"/repositories/{repository.id}")
            await self._as_installation(trial, repository.installation, tokens)
        return (await tokens.get(repository.installation)).value

    def secrets(self) -> frozenset[str]:
        narrow = [tokens.issued() for tokens in list(self._narrow.values())]
        return self._tokens.issued().union(*narrow, {self._key().pem})

    async def _as_app(self, send: partial[Any]) -> httpx.Response:
        jwt = self._key().jwt()
        response: httpx.Response = await send(credential=jwt)
        # The refusal told GitHub's time. If ours was off, the JWT is now a different one.
        if response.status_code == 401 and self._key().jwt() != jwt:
            response = await send(credential=self._key().jwt())
        return response

    async def _as_installation(
        self, send: partial[Any], installation: int, tokens: Tokens | None = None
    ) -> httpx.Response:
        tokens = tokens or self._tokens
        token = await tokens.get(installation)
        response: httpx.Response = await send(credential=token.value)
        if response.status_code == 401:
            for others in self._narrow.values():
                others.doubt(installation)
            token = await tokens.get(installation, rejected=token)
            response = await send(credential=token.value)
        if response.status_code == 401:
            raise Unavailable("GitHub does not accept the token that it has just issued")
        token.warming_until, token.accepted = 0, True
        return response

    async def _mint(self, installation: int, scope: Json | None = None) -> Json:
        path = f"/app/installations/{installation}/access_tokens"
        minted: Json = decoded(await self.request("POST", path, installation=None, json=scope))
        return minted


def _close_gaps(value: object) -> None:
    """GitHub's schema lets any list of nodes, and any node in one, be null."""
    if isinstance(value, list):
        for each in value:
            _close_gaps(each)
    elif isinstance(value, dict):
        if "nodes" in value:
            value["nodes"] = [node for node in value["nodes"] or () if node is not None]
        for each in value.values():
            _close_gaps(each)


async def convert_manifest(settings: GitHubServer, code: str) -> Json:
    """Trade the manifest flow's code for the new App and its key. It works once: save it first."""
    path = f"/app-manifests/{quote(code, safe='')}/conversions"
    async with Connection.open(settings, Clock()) as connection:
        response = await connection.send("POST", path, credential=None)
    if not response.is_success:
        raise failure(response.status_code, complaint(response))
    app: Json = decoded(response)
    return app
