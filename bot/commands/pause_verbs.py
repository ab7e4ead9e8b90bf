"""The verbs that stop all work and let it go on. They count on the overview only."""

from crewline.bot.commands.order import Order, Parts
from crewline.bot.commands.verbs import verb
from crewline.bot.github import Thread
from crewline.bot.overview.place import overview_thread
from crewline.runner.errors import UserError
from crewline.runner.pausing.commands import MAX_REASON_CHARACTERS, PauseAll, ResumeAll, on_all


async def _is_overview(parts: Parts, thread: Thread) -> bool:
    return thread == await overview_thread(parts.db)


@verb(
    "pause [reason]",
    "On the overview: stop all work in every thread. Nothing is lost.",
    expected=_is_overview,
)
async def pause(order: Order) -> str:
    await _require_overview(order, "To stop this thread's agents, comment `/crew stop`.")
    reason = order.text.strip().partition("\n")[0][:MAX_REASON_CHARACTERS]
    await order.parts.runner.execute(PauseAll(reason))
    return "⏸️ All work is paused. New requests wait, and `/crew resume` here lets all go on."


@verb("resume", "On the overview: let all work go on.")
async def resume(order: Order) -> str:
    await _require_overview(order, "To have this thread's agent go on, comment `/crew go on`.")
    if left := on_all(await order.parts.runner.execute(ResumeAll())):
        why = order.parts.publisher.filter.inline(left[0].reason, MAX_REASON_CHARACTERS)
        return f"Work stays paused until this is mended: {why}"
    return "▶️ Work goes on."


async def _require_overview(order: Order, instead: str) -> None:
    if not await _is_overview(order.parts, order.record.thread):
        raise UserError(
            f"`/crew {order.record.call.verb}` is for all work in every thread, so it counts only"
            f" on the overview issue. {instead}"
        )
