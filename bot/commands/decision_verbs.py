"""The verbs that ask for a plan, and those that settle decisions."""

import asyncio
from collections.abc import Collection
from functools import partial

from pydantic import TypeAdapter

from crewline.bot.commands.order import Order, Parts
from crewline.bot.commands.verbs import submit, verb
from crewline.bot.decisions import ballots
from crewline.bot.decisions.ballots import Ballot
from crewline.bot.github import Thread
from crewline.bot.intake import Happening, Kind
from crewline.runner.decisions.commands import Allow, Answer, Deny
from crewline.runner.errors import UserError

ANSWER = "answer"

_NUMBER = TypeAdapter(int)
_ANSWER = TypeAdapter(tuple[int, str])
_ANY, _TO_ALLOW, _TO_ANSWER = (
    ("permission", "plan", "question", "budget", "consent", "network"),
    ("permission", "plan", "budget", "consent", "network"),
    ("question",),
)
_LATE_SECONDS = 3600
"""For this long after a decision, `deny …` and `answer …` are late answers rather than work."""
_LOOKS_FOR_COMMENT = 40
_LOOK_SECONDS = 0.05


async def _scopes(parts: Parts, thread: Thread) -> Collection[str]:
    return ("always", "everywhere")


async def _was_asked(kinds: Collection[str], parts: Parts, thread: Thread) -> bool:
    lately = await ballots.in_thread(parts.db, thread, _LATE_SECONDS)
    return any(ballot.decision.kind in kinds for ballot in lately)


@verb(
    "plan <request>",
    "Get a plan, made with the workspace read-only. The work starts when you approve it.",
    example="plan add a JSON flag",
    is_task=True,
)
async def plan(order: Order) -> None:
    await submit(order, plan=True)


@verb(
    "allow [n] [always]",
    "Grant a permission, a plan or hosts. With `always`, exactly the same is allowed here again."
    " Hosts also take `everywhere`.",
    example="allow 3",
    names={"always": _scopes},
)
async def allow(order: Order) -> None:
    number = await _target(order, _TO_ALLOW, "allow")
    scope, by, key = order.args.get("always"), order.operator.login, order.record.key
    await order.parts.runner.execute(
        Allow(number, scope == "always", by, key, scope == "everywhere")
    )


@verb(
    "deny [n] [why]",
    "Refuse, and tell the agent why. A plan that is denied with a reason is revised.",
    example="deny 3 use the staging database",
    expected=partial(_was_asked, _ANY),
)
async def deny(order: Order) -> None:
    number = await _target(order, _ANY, "deny")
    command = Deny(number, order.text, order.operator.login, order.record.key)
    await order.parts.runner.execute(command)


@verb(
    "answer <text>",
    "Answer the agent's question. If several are open, start with the number of one.",
    example="answer the second way",
    expected=partial(_was_asked, _TO_ANSWER),
)
async def answer(order: Order) -> None:
    if (pinned := order.pinned(_ANSWER)) is None:
        text, (first, *rest) = order.text, order.text.split(maxsplit=1)
        questions = await _seen_by(order.parts, order.entry.happening, _TO_ANSWER)
        named = [each for each in questions if str(each.decision.number) == first]
        if len(questions) > 1 and named and rest:
            questions, text = named, rest[0]
        pinned = await order.pin(_ANSWER, (_only(questions, ANSWER), text))
    await order.parts.runner.execute(Answer(*pinned, order.operator.login, order.record.key))


async def answers_a_question(parts: Parts, text: Happening) -> bool:
    """Whether a plain comment is an answer. It never settles a permission or a plan."""
    return bool(await _seen_by(parts, text, _TO_ANSWER))


async def _target(order: Order, kinds: Collection[str], name: str) -> int:
    if (pinned := order.pinned(_NUMBER)) is not None:
        return pinned
    parts, text = order.parts, order.entry.happening
    if "n" not in order.args:
        return await order.pin(_NUMBER, _only(await _seen_by(parts, text, kinds), name))
    number = int(order.args["n"])
    here = await ballots.in_thread(parts.db, text.thread, _LATE_SECONDS)
    if not any(ballot.decision.number == number for ballot in here):
        raise UserError(f"Decision {number} is not open here.")
    return number


async def _seen_by(parts: Parts, text: Happening, kinds: Collection[str]) -> list[Ballot]:
    """The open ones whose comments were there before this text, which cannot mean any other."""
    for _ in range(_LOOKS_FOR_COMMENT):
        here = await ballots.in_thread(parts.db, text.thread)
        here = [each for each in here if each.is_open and each.decision.kind in kinds]
        # A quick answer can arrive before the outbox has noted that its comment landed.
        if all(each.comment_id for each in here):
            break
        await asyncio.sleep(_LOOK_SECONDS)
    return [each for each in here if _precedes(each, text, parts.github.clock.offset)]


def _precedes(ballot: Ballot, text: Happening, clock_offset: float) -> bool:
    if ballot.comment_id is None:
        return False
    if text.kind is Kind.COMMENT:
        return ballot.comment_id < text.object_id  # Ids ascend, and times are whole seconds.
    return ballot.decision.created_at + clock_offset < text.created_at


def _only(found: list[Ballot], name: str) -> int:
    if not found:
        raise UserError(f"There was nothing to {name} here when you wrote this.")
    numbers = [each.decision.number for each in found]
    if len(numbers) > 1:
        raise UserError(
            f"Decisions {', '.join(map(str, numbers))} are open here."
            f" Name one, as in `/crew {name} {numbers[0]}`."
        )
    return numbers[0]
