"""Answering the commands on the traffic with GitHub. None of them asks GitHub anything."""

import re
import sys
import time
from typing import Any

from crewline.app.runtime import commands as c
from crewline.app.terminal import one_line
from crewline.bot.commands.order import Parts
from crewline.bot.github import Thread
from crewline.bot.github.limits import Resource
from crewline.bot.intake import Entry
from crewline.bot.overview.links import to_thread
from crewline.runner.errors import UserError
from crewline.runner.storage import Row

MAX_PAGE = 200
_EXCERPT = 160
_MARKER = re.compile(r"<!--.*?-->")
_RESOURCES: dict[Resource, str] = {"core": "REST requests", "graphql": "GraphQL points"}
_EXPLAINED = {
    "ran before": "this comment has run already, and an edit does not run it again",
    "mistyped": "it is nearly a command, so it got a suggestion",
    "late": "it was found long after it was written, so it was held for a confirmation",
}
_SHED = "dropped, to stay within GitHub's limits or because the answer it marks was refused"


async def answer(command: c.TrafficCommand, parts: Parts) -> tuple[Any, ...]:
    if isinstance(command, c.GetBudget):
        return await _budget(parts)
    if not 1 <= command.limit <= MAX_PAGE:
        raise UserError(f"A page holds from 1 to {MAX_PAGE} entries.")
    before = sys.maxsize if command.before is None else command.before
    if not 1 <= before <= sys.maxsize:
        raise UserError("Entries are numbered from 1.")
    if isinstance(command, c.ListInbox):
        found = await parts.inbox.newest(before, command.limit, not_run=command.ignored)
        return tuple(_arrival(parts, *each) for each in found)
    rows = await parts.db.all(
        "SELECT id, created_at, form, repository, number, state, error, failures,"
        " json_extract(landed, '$.url') AS url,"
        " substr(coalesce(title, body), 1, 2000) AS start FROM outbox"
        " WHERE id < ? AND (NOT ? OR state != 'sent') ORDER BY id DESC LIMIT ?",
        (before, command.unsent, command.limit),
    )
    return tuple(_departure(parts, row) for row in rows)


def _arrival(parts: Parts, entry: Entry, outcome: str | None, reason: str | None) -> c.Arrival:
    happening = entry.happening
    thread, url = _place(parts, happening.thread.repository, happening.thread.number)
    who = happening.actor or happening.author
    deeds = ", ".join(f"{deed.act} {deed.label or ''}".strip() for deed in happening.deeds)
    return c.Arrival(
        entry.id,
        happening.at,
        happening.kind.value,
        thread,
        _own(parts, happening.url) or url,
        who.login if who else None,
        one_line(deeds or happening.body[:2000], _EXCERPT),
        outcome or "pending",
        reason or _EXPLAINED.get(outcome or ""),
    )


def _departure(parts: Parts, row: Row) -> c.Departure:
    state, (thread, url) = row["state"], _place(parts, row["repository"], row["number"])
    text = _MARKER.sub("", row["start"])
    return c.Departure(
        row["id"],
        row["created_at"],
        row["form"],
        thread,
        _own(parts, row["url"] or "") or url,
        # Some forms keep a request's JSON there, which is nothing to read.
        "" if text.startswith("{") else one_line(text, _EXCERPT),
        state,
        {"sent": None, "shed": _SHED}.get(state, row["error"]),
        row["failures"],
    )


def _own(parts: Parts, url: str) -> str | None:
    """It becomes a link, so it must lead to GitHub."""
    return url if url.startswith(f"{parts.settings.url}/") else None


def _place(parts: Parts, repository_id: int, number: int | None) -> tuple[str, str | None]:
    repository = parts.repositories.get(repository_id)
    name = repository.full_name if repository else f"repository {repository_id}"
    if number is None:
        return name, None
    return f"{name}#{number}", to_thread(parts, Thread(repository_id, number))


async def _budget(parts: Parts) -> tuple[c.Allowance, ...]:
    now, limits, allowed = time.time(), parts.github.limits, parts.settings.writes
    [[minute, hour]] = await parts.db.all(
        "SELECT coalesce(sum(at > ?1 - 60), 0), count(*) FROM outbox_history WHERE at > ?1 - 3600",
        (now,),
    )
    found = [
        c.Allowance("Writes in the last minute", minute, allowed.per_minute),
        c.Allowance("Writes in the last hour", hour, allowed.per_hour),
    ]
    owners = {each.installation: each.full_name.split("/")[0] for each in parts.repositories.all()}
    for installation, owner in owners.items():
        for resource, label in _RESOURCES.items():
            if quota := limits.quota(installation, resource):
                wait = limits.wait(installation, resource)
                used, resets_at = quota.limit - quota.remaining, now + quota.resets_in
                held_until = now + wait if wait else None
                name = f"{label} for {owner}"
                found.append(c.Allowance(name, used, quota.limit, resets_at, held_until))
    return tuple(found)
