"""What a person's answer does to work that is parked."""

from crewline.runner.commands import ChangeLead
from crewline.runner.decisions.values import CONTINUE_ON, Decision
from crewline.runner.errors import UserError
from crewline.runner.messages import deliveries
from crewline.runner.messages.values import Delivery
from crewline.runner.pool import backlog, roster
from crewline.runner.pool.drivers import Drivers
from crewline.runner.pool.membership import replace_lead
from crewline.runner.pool.parts import Parts
from crewline.runner.spending import meter
from crewline.runner.spending.parking import TRY_NOW
from crewline.runner.storage import Transaction
from crewline.runner.values import Cause, TaskState


def option_meant(decision: Decision, text: str) -> str:
    """An integration's name alone will do."""
    typed = text.strip().casefold()
    for option in decision.options:
        if typed in (option.casefold(), option.removeprefix(CONTINUE_ON)):
            return option
    options = ", ".join(f"`{option}`" for option in decision.options)
    raise UserError(f"Decision {decision.number} takes one of: {options}.")


async def carry_out(tx: Transaction, parts: Parts, drivers: Drivers, decision: Decision) -> None:
    """In the transaction that settles it. Denying a limit's offer leaves the work waiting."""
    agent = decision.agent
    if decision.kind == "limit" and decision.state == "denied":
        return
    parked = await tx.all("DELETE FROM parked WHERE agent = ? RETURNING budget", (agent,))
    await roster.release_hold(tx, agent, Cause.USAGE_LIMIT, Cause.BUDGET)
    if decision.kind == "limit":
        if decision.reply != TRY_NOW:
            change = ChangeLead(decision.group, decision.reply.removeprefix(CONTINUE_ON))
            drivers.wake_on_commit(tx, [await replace_lead(tx, parts, drivers, change)])
    elif decision.state == "allowed":
        for [budget] in parked:
            await meter.allow_again(tx, budget)
        tx.on_commit(parts.commons_changed)
        tx.on_commit(drivers.wake_all)  # Others may wait for the same budget.
    elif work := await backlog.next_work(tx, agent):
        if work.task:
            await parts.ledger.end(tx, work.task, TaskState.CANCELLED)
        else:
            await deliveries.end(
                tx, parts.journal, work.delivery, Delivery.CANCELLED, "over budget"
            )
