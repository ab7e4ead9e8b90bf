"""The decision without which an outsider's commit is not pushed to a branch of the repository.

It names the call that asked, and that call has pinned the commit. A yes makes the call again, and
covers that commit alone.
"""

from urllib.parse import quote

from crewline.bot.commands import built_calls, ledger
from crewline.bot.commands.order import Order, Parts
from crewline.bot.commands.parsing import Call
from crewline.bot.commands.pulls import pinned_commit
from crewline.bot.intake import Entry, Happening, Kind
from crewline.bot.intake.ids import id_for
from crewline.bot.pulls import wording
from crewline.runner.decisions.commands import AskConsent, ListDecisions, WithdrawConsent
from crewline.runner.decisions.values import Decision
from crewline.runner.events import DecisionSettled, Event
from crewline.runner.values import Checkout

_ALLOWED = "allowed"
"""An argument that no comment and no agent can give."""


async def secure(order: Order, checkout: Checkout) -> bool:
    """Whether the order may go on. If not, the operator has been asked."""
    if checkout.trusted or order.args.get(_ALLOWED, "") == checkout.commit:
        return True
    name, commit = order.repository.full_name, str(checkout.commit)
    changes = f"{order.parts.settings.url}/{name}/compare/{quote(checkout.base)}...{commit}"
    text = wording.needs_consent(name, commit, changes)
    await order.parts.runner.execute(AskConsent(order.binding.group, text, order.record.key))
    return False


async def go_on(parts: Parts, event: Event) -> None:
    if not (isinstance(event, DecisionSettled) and event.decision.state == "allowed"):
        return
    if not ((record := await _call(parts, event.decision)) and (commit := pinned_commit(record))):
        return
    [asked] = await parts.inbox.history(record.thread, record.entry - 1, record.entry + 1)
    calls = built_calls.dump([Call(record.call.verb, record.call.text, {_ALLOWED: commit})])
    id, now = id_for(f"consent:{record.key}"), int(parts.github.clock.now())
    again = Happening(
        *(Kind.DELEGATION, record.thread, id, "", None, asked.happening.actor, calls, now, now)
    )
    async with parts.db.write() as tx:
        await parts.inbox.add(tx, [again])


async def withdraw_if_outdated(parts: Parts, entry: Entry) -> None:
    news, facts = entry.happening, entry.happening.issue
    if not (news.kind is Kind.STATE and facts and facts.is_pull):
        return
    for decision in await parts.runner.execute(ListDecisions()):
        record = await _call(parts, decision)
        if not (record and record.thread == news.thread and record.entry < entry.id):
            continue
        if not facts.open:
            await parts.runner.execute(WithdrawConsent(decision.number, wording.WAS_CLOSED))
        elif facts.head and facts.head.sha != pinned_commit(record):
            await parts.runner.execute(WithdrawConsent(decision.number, wording.PUSHED_SINCE))


async def _call(parts: Parts, decision: Decision) -> ledger.Record | None:
    """The `/crew pr` that waits for it."""
    if decision.kind != "consent":
        return None
    record = (await ledger.find(parts.db, decision.task_key)).get(decision.task_key)
    return record if record and record.call.verb == "pr" else None
