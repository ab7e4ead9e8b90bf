"""Brings the images of a command to its agent, as files.

An attachment's own address takes no App token. The comment's HTML has a signed one, which needs
none, so no credential is sent with a download.
"""

import asyncio
import html
import re
from contextlib import suppress
from typing import TYPE_CHECKING
from urllib.parse import urljoin, urlsplit

from crewline.bot.briefing.cleaner import clean
from crewline.bot.commands.order import Parts
from crewline.bot.github import GitHubError, Repository
from crewline.bot.intake import Happening
from crewline.runner.commands import GetGroup
from crewline.runner.errors import UserError
from crewline.runner.outputs.commands import GiveFile

if TYPE_CHECKING:
    import httpx

MAX_IMAGES = 10
MAX_BYTES = 10 * 1024 * 1024
_SECONDS = 30
_MOST_REDIRECTS = 3
_IMAGE_HOSTS = ("private-user-images.githubusercontent.com", "user-images.githubusercontent.com")
_HTML = "query Images($id: ID!) { node(id: $id) { ... on Comment { bodyHTML } } }"
_ATTACHED = re.compile(r"!\[\]\([^\s)]{1,300}?([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})")
_SOURCE = re.compile(r'<img\b[^<>]*?\ssrc="([^"]*)"')
_FORMATS = {
    "png": rb"\x89PNG\r\n",
    "jpg": rb"\xff\xd8\xff",
    "gif": rb"GIF8[79]a",
    "webp": rb"(?s)RIFF....WEBP",
}


async def bring_images(
    parts: Parts, repository: Repository, command: Happening, task_key: str
) -> str:
    """Returns what to tell the agent. An image that cannot be had does not hold up the task."""
    if not re.search(r"!\[|<img", command.body) or not command.kind.is_text:
        return ""
    # From the text that the operator wrote: the comment may have been edited since.
    ids = list(dict.fromkeys(_ATTACHED.findall(await asyncio.to_thread(clean, command.body))))
    if not ids or not (agent := await _agent_of(parts, command, task_key)):
        return ""
    import httpx

    from crewline.bot.github.transport import Transport

    sources = await _sources(parts, repository, command)

    async def bring(http: httpx.AsyncClient, id: str) -> str:
        own = (url for url in sources if id in url and is_githubs(url, parts.settings.url))
        try:
            async with asyncio.timeout(_SECONDS):
                content = await _download(http, next(own, ""), parts.settings.url)
            name = f"image-{id}.{_format(content)}"
            return f"- {await parts.runner.execute(GiveFile(agent, name, content))}"
        except UserError as error:
            return f"- Image {id} is missing: {error} Say so in your answer."
        except (httpx.HTTPError, httpx.InvalidURL, TimeoutError):
            return f"- Image {id} is missing: GitHub did not send it. Say so in your answer."

    async with httpx.AsyncClient(transport=await asyncio.to_thread(Transport)) as http:
        lines = await asyncio.gather(*(bring(http, id) for id in ids[:MAX_IMAGES]))
    if len(ids) > MAX_IMAGES:
        lines.append(f"- Those after the first {MAX_IMAGES} are left out. Say so in your answer.")
    return "\n".join(["The request's images, in order. Open these files, not its links:", *lines])


def is_githubs(url: str, github_url: str) -> bool:
    site = urlsplit(github_url)
    origins = [f"https://{host}" for host in _IMAGE_HOSTS]
    origins += [f"{site.scheme}://{prefix}{site.netloc}" for prefix in ("", "media.")]
    return url.startswith(tuple(f"{origin}/" for origin in origins))


async def _agent_of(parts: Parts, command: Happening, task_key: str) -> str | None:
    if binding := parts.threads.find(command.thread):
        group = await parts.runner.execute(GetGroup(binding.group))
        return next((task.agent for task in group.open_tasks if task.key == task_key), None)
    return None


async def _sources(parts: Parts, repository: Repository, command: Happening) -> list[str]:
    with suppress(GitHubError):
        variables = {"id": command.node_id}
        data = await parts.github.graphql(_HTML, variables, installation=repository.installation)
        return list(map(html.unescape, _SOURCE.findall((data["node"] or {}).get("bodyHTML", ""))))
    return []


async def _download(http: "httpx.AsyncClient", url: str, github_url: str) -> bytes:
    for _ in range(_MOST_REDIRECTS):
        if not is_githubs(url, github_url):
            break
        async with http.stream("GET", url) as response:
            if response.has_redirect_location:
                url = urljoin(url, response.headers["location"])
                continue
            content = bytearray()
            async for chunk in response.raise_for_status().aiter_bytes():
                content += chunk
                if len(content) > MAX_BYTES:
                    raise UserError(f"it is larger than {MAX_BYTES >> 20} MiB.")
            return bytes(content)
    raise UserError("GitHub gave no address for it on its own hosts.")


def _format(content: bytes) -> str:
    for suffix, signature in _FORMATS.items():
        if re.match(signature, content):
            return suffix
    raise UserError("it is not a PNG, JPEG, GIF or WebP.")
