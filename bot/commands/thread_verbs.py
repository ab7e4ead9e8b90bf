"""The verbs that set how a thread behaves."""

from crewline.bot.commands import agents, late
from crewline.bot.commands.order import Order
from crewline.bot.commands.verbs import verb
from crewline.runner.errors import UserError


@verb("listen", "Take operators' plain comments in this thread as requests.")
async def listen(order: Order) -> str:
    await order.parts.threads.set_listening(order.record.thread, listening=True)
    return "Listening. A plain comment from an operator is a request now, until `/crew mute`."


@verb("mute", "Take only commands in this thread.")
async def mute(order: Order) -> str:
    await order.parts.threads.set_listening(order.record.thread, listening=False)
    return "Muted. Only lines that start with `/crew` count now, until `/crew listen`."


@verb(
    "bind <group>",
    "Send this thread's commands to a standing group. Only in a private repository.",
    example="bind docs",
    names={"group": agents.standing_names},
)
async def bind(order: Order) -> str:
    if not order.repository.private:
        raise UserError("A standing group knows of other work, so a public thread cannot have one.")
    group = order.args["group"]
    await order.parts.threads.set_standing(order.record.thread, group)
    return f"Commands here go to the group `{group}` now, until `/crew unbind`."


@verb("unbind", "Go back to this thread's own group.")
async def unbind(order: Order) -> str:
    await order.parts.threads.set_standing(order.record.thread, None)
    return "Commands here go to this thread's own agents."


@verb(
    late.CONFIRM,
    f"Run the commands here that were found {late.DAYS} days late, or after a restore.",
)
async def confirm(order: Order) -> str | None:
    if await late.confirmed(order.parts.db, order.entry):
        return None
    return "No late command is waiting here. If one was, send it again."
