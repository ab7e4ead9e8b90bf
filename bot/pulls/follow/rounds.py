"""A round that nobody typed enters the inbox as a call of `fix`, and goes on as a comment would.

So it runs once, also across a crash, and only for somebody who is still an operator.
"""

from dataclasses import dataclass
from enum import StrEnum

from crewline.bot.commands import built_calls, ledger
from crewline.bot.commands.order import Parts
from crewline.bot.commands.parsing import Call
from crewline.bot.github import Thread, User
from crewline.bot.intake import Happening, Kind
from crewline.bot.intake.ids import id_for

VERB = "fix"

_IS_ROUND = f"subject GLOB '{Kind.FOLLOW_UP}:*'"


class Cause(StrEnum):
    ASKED = "asked"
    """`/crew fix`, which is about all of the others."""
    CI = "ci"
    CONFLICTS = "conflicts"
    REVIEW = "review"
    """An operator's."""
    FINDINGS = "findings"
    """Another agent's."""


@dataclass(frozen=True)
class LastRequest:
    """The newest that a person made of a group. Rounds are counted from it, and answer to them."""

    entry: int
    key: str
    operator: User


def call(cause: Cause, text: str = "", **args: str) -> Call:
    return Call(VERB, text, {"cause": cause.value, **args})


def group_of(parts: Parts, pull: Thread) -> str | None:
    """If the crew opened it, and it is still open and with that group."""
    binding = parts.threads.find(pull)
    is_ours = binding and binding.joined and binding.is_open and not binding.standing
    return binding.group if binding and is_ours else None


async def start(parts: Parts, pull: Thread, key: str, round: Call) -> None:
    """A key starts one round in a pull request, ever."""
    group = group_of(parts, pull)
    if group is None or (request := await last_request(parts, group)) is None:
        return
    id, calls, now = _id(pull, key), built_calls.dump([round]), int(parts.github.clock.now())
    happening = Happening(Kind.FOLLOW_UP, pull, id, "", None, request.operator, calls, now, now)
    async with parts.db.write() as tx:
        await parts.inbox.add(tx, [happening])


async def has_started(parts: Parts, pull: Thread, key: str) -> bool:
    subject = f"{Kind.FOLLOW_UP}:{pull.repository}:{_id(pull, key)}"
    return await parts.db.one("SELECT 1 FROM inbox WHERE subject = ?", (subject,)) is not None


async def is_starting(parts: Parts, pull: Thread) -> bool:
    query = f"SELECT 1 FROM inbox WHERE repository = ? AND number = ? AND {_IS_ROUND}"
    place = (pull.repository, pull.number)
    return await parts.db.one(f"{query} AND outcome IS NULL", place) is not None


async def last_request(parts: Parts, group: str) -> LastRequest | None:
    for record in reversed(await ledger.tasks_in(parts.db, parts.threads.of_group(group))):
        if not record.subject.startswith(f"{Kind.FOLLOW_UP}:"):
            entries = await parts.inbox.history(record.thread, record.entry - 1, record.entry + 1)
            if entries and (actor := entries[0].happening.actor):
                return LastRequest(record.entry, record.key, actor)
    return None


async def count_since(parts: Parts, group: str, request: LastRequest, but: str) -> int:
    """The rounds that went to the agent, other than the one with the key `but`."""
    (row,) = await parts.db.all(
        "SELECT count(*) AS rounds FROM shipments JOIN calls USING (key)"
        f" WHERE group_id = ? AND entry > ? AND key != ? AND {_IS_ROUND}",
        (group, request.entry, but),
    )
    return int(row["rounds"])


def _id(pull: Thread, key: str) -> int:
    return id_for(f"{pull.number}:{key}")
