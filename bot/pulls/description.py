"""A pull request's title and description: the agent's tool, and what stands in for its words."""

import html
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import PurePosixPath

from markdown_it import MarkdownIt

from crewline.bot.briefing.cleaner import clean
from crewline.bot.commands.order import Parts
from crewline.bot.coordinator.names import is_coordinator
from crewline.bot.publish.filter import OutputFilter
from crewline.bot.pulls import store, wording
from crewline.bot.pulls.site import Site
from crewline.bot.pulls.values import Change
from crewline.bot.tools.toolbox import BotTool, Seat
from crewline.runner.commands import Command
from crewline.runner.errors import TooLarge, UserError
from crewline.runner.offers import Answer, Asker
from crewline.runner.shipping.commands import FetchCommits, ListFiles, ReadFile

MAX_TITLE = 200
MAX_DESCRIPTION = 30_000
"""In bytes. With the proof, it stays within GitHub's 65,536."""

_TEMPLATE_FOLDERS = (".github", "", "docs")  # In the order in which GitHub looks.
_TEMPLATE = re.compile(r"pull_request_template(\.md|\.txt)?", re.IGNORECASE)
_MAX_TEMPLATE = 16_000
_MAX_MESSAGES = 8_000


@dataclass(frozen=True)
class DescribePullRequest(Command[Answer]):
    """Give the title and description of the pull request that Crewline opens with your commits.

    Call it again when later work changes what it should say. The last call counts.
    """

    title: str
    """One line of plain text, up to 200 characters."""
    description: str
    """Markdown: what changes and why. If the repository has a template, that one, filled in."""


def works_in_a_thread(parts: Parts) -> Callable[[Asker], bool]:
    return lambda asker: (
        bool(parts.threads.of_group(asker.group)) and not is_coordinator(asker.group)
    )


def describing_tool(parts: Parts) -> BotTool:
    return BotTool(
        "describe_pull_request", DescribePullRequest, _describe, works_in_a_thread(parts)
    )


async def _describe(seat: Seat, words: DescribePullRequest) -> Answer:
    parts = seat.parts
    if (proposal := await store.proposal(parts.db, seat.asker.group)) is None:
        raise UserError("No pull request has been asked for. The operator can, with `/crew pr`.")
    title, description = await vetted(Site.of(parts, proposal), words)
    async with parts.db.write() as tx:
        await store.amend(tx, proposal.group, title=title, description=description)
    return {"noted": True, "next": "Commit your work and end your turn. Crewline does the rest."}


async def vetted(site: Site, words: DescribePullRequest) -> tuple[str, str]:
    """The title and the description, ready to post."""
    output = site.parts.publisher.filter
    too_long = f"A description takes up to {MAX_DESCRIPTION:,} bytes, and a title {MAX_TITLE}."
    if len(words.description) > MAX_DESCRIPTION or len(words.title) > MAX_TITLE:
        raise TooLarge(too_long)
    title = plain_title(words.title, output)
    # A template's hidden hints go first, or the filter would make them visible.
    description = output.markdown(clean(words.description))
    if len(description.encode()) > MAX_DESCRIPTION:
        raise TooLarge(too_long)
    if not (title and description):
        raise UserError("The title and the description must both say something.")
    if name := site.private_name_in(f"{words.title}\n{words.description}"):
        raise UserError(wording.names_private("The text", name))
    template = await read_template(site)
    if (wanted := _headings(template)) and not wanted & _headings(words.description):
        raise UserError(f"Fill in the repository's template, and keep its headings:\n\n{template}")
    return title, description


async def read_template(site: Site) -> str:
    """As the base branch has it, or nothing."""
    runner, key = site.parts.runner, site.proposal.checkout.repository
    if (base := (await runner.execute(FetchCommits(site.proposal.checkout))).base) is None:
        return ""
    for folder in _TEMPLATE_FOLDERS:
        for path in await runner.execute(ListFiles(key, base, folder, recursive=False)):
            if _TEMPLATE.fullmatch(PurePosixPath(path).name):
                try:
                    content = await runner.execute(ReadFile(key, base, path, _MAX_TEMPLATE))
                except TooLarge:
                    return ""
                if content is not None:
                    return content.decode("utf-8-sig", errors="replace")
    return ""


def from_commits(change: Change, template: str, output: OutputFilter) -> tuple[str, str]:
    """For an agent that gave no words. Only commit messages are as public as the pull request."""
    first, *later = (message.strip() for message in change.messages or ("",))
    subject, _, body = first.partition("\n")
    if later:
        body = "\n".join("- " + message.partition("\n")[0] for message in (first, *later))
    blocks = (body.strip()[:_MAX_MESSAGES] or subject, clean(template))
    description = "\n\n".join(filter(None, map(output.markdown, blocks)))
    return plain_title(subject, output) or "Changes by Crewline", _within_limit(description, output)


def plain_title(text: str, output: OutputFilter) -> str:
    """A title is not Markdown, so what the filter escapes for Markdown's sake is put back."""
    line = output.inline(f"x {text}", MAX_TITLE + 2)  # At a line's start, it would escape a `#`.
    return html.unescape(line[2:]).strip()[: MAX_TITLE + 20]


def _within_limit(description: str, output: OutputFilter) -> str:
    if len(description.encode()) <= MAX_DESCRIPTION:
        return description
    return output.code(description, MAX_DESCRIPTION // 5)


def _headings(text: str) -> set[str]:
    tokens = MarkdownIt().parse(text)
    return {
        " ".join(re.findall(r"\w+", tokens[at + 1].content.casefold()))
        for at, token in enumerate(tokens)
        if token.type == "heading_open"
    }
