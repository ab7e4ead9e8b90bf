"""One pool of connections to GitHub's API, and what its answers mean."""

from __future__ import annotations

from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING, Any, Self

from crewline.bot.github.clock import Clock
from crewline.bot.github.errors import GitHubError, Refused, Unanswered, Unavailable
from crewline.bot.settings import GitHubServer

if TYPE_CHECKING:
    import httpx

# The one version that both github.com and every supported Enterprise Server know.
API_VERSION = "2022-11-28"
TIMEOUT = 15
_MOST_REDIRECTS = 5

Params = Mapping[str, str | int]


class Connection:
    def __init__(self, http: httpx.AsyncClient, clock: Clock) -> None:
        self._http = http
        self._clock = clock
        self._origin = _origin(http.base_url)

    @classmethod
    @asynccontextmanager
    async def open(cls, server: GitHubServer, clock: Clock) -> AsyncIterator[Self]:
        from githubkit import GitHubCore
        from githubkit.cache import MemCacheStrategy

        from crewline.bot.github.transport import Transport

        kit = GitHubCore(
            base_url=server.rest_url,
            user_agent="crewline",
            auto_retry=False,
            http_cache=False,
            follow_redirects=False,
            timeout=TIMEOUT,
            async_transport=Transport(),
            cache_strategy=MemCacheStrategy(),
        )
        # githubkit keeps its pool in a context variable, which tasks that began earlier (the web
        # server's) do not see. Holding the pool itself lets every task share it.
        async with kit.get_async_client() as http:
            http.headers["X-GitHub-Api-Version"] = API_VERSION
            yield cls(http, clock)

    async def send(
        self,
        method: str,
        url: str,
        *,
        credential: str | None,
        json: Any = None,
        params: Params | None = None,
        etag: str | None = None,
        is_download: bool = False,
    ) -> httpx.Response:
        """Follows redirects with the same method and body, and never leaves the API's origin.

        For a download, the redirect to the file is the answer.
        """
        import httpx

        headers = {"Authorization": f"Bearer {credential}"} if credential else {}
        if etag:
            headers["If-None-Match"] = etag
        for _ in range(_MOST_REDIRECTS):
            request = self._http.build_request(
                method, url, json=json, params=params, headers=headers
            )
            if _origin(request.url) != self._origin:
                host = request.url.netloc.decode()
                raise Refused(421, f"it pointed to {host}, which is not the configured API")
            sent = self._clock.local()
            try:
                response = await self._http.send(request)
            except httpx.HTTPError as error:
                cause = str(error) or type(error).__name__
                never_left = httpx.ConnectError | httpx.ConnectTimeout | httpx.ProxyError
                kind = Unavailable if isinstance(error, never_left) else Unanswered
                raise kind(f"No answer from {request.url.host}: {cause}") from error
            self._clock.observe(response.headers.get("date", ""), sent)
            if not response.has_redirect_location or (is_download and response.status_code == 302):
                return response
            url, params = str(request.url.join(response.headers["location"])), None
        raise Refused(response.status_code, "too many redirects")

    async def tail(self, url: httpx.URL, most: int) -> bytes:
        """The end of a file at a signed address, which is given no credential."""
        import httpx

        if url.scheme not in ("https", self._origin[0]):
            raise Refused(421, f"it pointed to {url.host} without TLS")
        kept = bytearray()
        try:
            async with self._http.stream("GET", url) as response:
                if not response.is_success:
                    raise failure(response.status_code, response.reason_phrase)
                async for chunk in response.aiter_bytes():
                    kept += chunk
                    del kept[:-most]
        except httpx.HTTPError as error:
            raise Unavailable(f"No answer from {url.host}: {type(error).__name__}") from error
        return bytes(kept)


def _origin(url: httpx.URL) -> tuple[str, str, int | None]:
    return url.scheme, url.host, url.port


def decoded(response: httpx.Response) -> Any:
    try:
        return response.json()
    except ValueError:
        raise Unavailable(f"{response.url.host} answered with something other than JSON") from None


def complaint(response: httpx.Response) -> str:
    """GitHub's own words on what went wrong."""
    body = _error_body(response)
    parts = [body.get("message"), *map(_detail, body.get("errors") or ())]
    if needed := response.headers.get("x-accepted-github-permissions"):
        parts.append(f"needs the permission {needed}" if response.status_code == 403 else None)
    return "; ".join(str(part) for part in parts if part) or response.reason_phrase


def error_codes(response: httpx.Response) -> set[str]:
    """REST's codes and GraphQL's types, in lower case."""
    errors = (each for each in _error_body(response).get("errors") or () if isinstance(each, dict))
    return {str(each[name]).lower() for each in errors for name in ("code", "type") if name in each}


def _error_body(response: httpx.Response) -> dict[str, Any]:
    try:
        body = response.json()
    except ValueError:
        return {}
    return body if isinstance(body, dict) else {}


def _detail(error: object) -> str:
    if not isinstance(error, dict):
        return str(error)
    names = ("type", "field", "code", "message")
    return " ".join(str(error[name]) for name in names if error.get(name))


def failure(status: int, message: str) -> GitHubError:
    if status >= 500 or status == 408:
        return Unavailable(f"GitHub answered {status}: {message}")
    return Refused(status, message)
