"""Where the App may not push to somebody's pull request, its change is offered as a patch."""

from contextlib import suppress
from dataclasses import replace

from crewline.bot.commands.order import Parts
from crewline.bot.pulls.follow.wording import patch_part
from crewline.bot.pulls.values import Shipment
from crewline.bot.pulls.wording import is_shut_out
from crewline.runner.errors import UserError
from crewline.runner.shipping.commands import FetchCommits, MakePatch

_MERGES = "The change merges the base branch, which a patch cannot do."


async def patch_for(parts: Parts, shipment: Shipment) -> str:
    """Markdown, or nothing for any other outcome."""
    checkout, change, runner = shipment.checkout, shipment.change, parts.runner
    if not (is_shut_out(shipment) and checkout and change):
        return ""
    with suppress(UserError):
        theirs = await runner.execute(FetchCommits(checkout))
        ours = await runner.execute(FetchCommits(replace(checkout, commit=change.head)))
        if theirs.merge_base != ours.merge_base:
            return _MERGES
        patch = await runner.execute(MakePatch(checkout.repository, theirs.head, change.head))
        return patch_part(patch, parts.publisher.filter) if patch else ""
    return ""
