"""Which commit of a pull request a command is about."""

from collections.abc import Sequence
from dataclasses import dataclass

from pydantic import TypeAdapter, ValidationError

from crewline.bot.commands import replies
from crewline.bot.commands.ledger import Record
from crewline.bot.github import Json, Repository, timestamp
from crewline.bot.intake import Entry
from crewline.runner.errors import UserError
from crewline.runner.values import Checkout


@dataclass(frozen=True)
class Pin:
    checkout: Checkout
    newer_commits: bool


PIN = TypeAdapter(Pin)


def pinned_checkout(record: Record) -> Checkout | None:
    """The head of a pull request that the call's task was given, if it was given one."""
    try:
        return PIN.validate_json(record.pinned).checkout if record.pinned else None
    except ValidationError:
        return None


def pinned_commit(record: Record) -> str | None:
    checkout = pinned_checkout(record)
    return checkout.commit if checkout else None


def pin_head(
    repository: Repository, pull: Json, trusted: bool, command: Entry, history: Sequence[Entry]
) -> Pin:
    newest = pull["head"]["sha"]
    commit = newest if trusted else _head_when_given(pull, command, history)
    ref = f"refs/pull/{pull['number']}/head"
    checkout = Checkout(str(repository.id), pull["base"]["ref"], ref, commit, trusted)
    return Pin(checkout, newer_commits=commit != newest)


def _head_when_given(pull: Json, command: Entry, history: Sequence[Entry]) -> str:
    """An outsider can push at any moment. The operator vouched only for what was there before."""
    given, newest = command.happening.at, str(pull["head"]["sha"])
    heads = [
        (entry, facts.head.sha)
        for entry in history
        if (facts := entry.happening.issue) and facts.head and not entry.happening.kind.is_text
    ]
    before = [sha for entry, sha in heads if entry.id < command.id and entry.happening.at <= given]
    # `pushed_at` can lag behind a push that the inbox already knows of.
    first_seen = min((entry.happening.at for entry, sha in heads if sha == newest), default=given)
    pushed_at = (pull["head"]["repo"] or {}).get("pushed_at")
    if pushed_at and timestamp(pushed_at) < given and not (before and first_seen > given):
        return newest
    if before:
        return before[-1]
    raise UserError(replies.pushed_since(newest))
