"""Which thread the overview is."""

from crewline.bot.github import Thread
from crewline.runner.storage import Reader

KEY = "overview"
"""Of its issue in the outbox, as `Outbox.follow_up` takes it."""


async def overview_thread(db: Reader) -> Thread | None:
    """None until it has been opened. Ask each time: a deleted overview gets a new number."""
    row = await db.one(
        "SELECT repository, number FROM outbox WHERE key = ? AND number IS NOT NULL",
        (f"issue:{KEY}",),
    )
    return Thread(row["repository"], row["number"]) if row else None
