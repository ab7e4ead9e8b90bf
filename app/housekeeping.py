"""Once an hour, has the runner and the bot forget what is old and has been read."""

import asyncio
import json
import logging
import sys
import time
from collections.abc import Callable, Collection
from typing import NoReturn

from crewline.app.config import Config
from crewline.bot import pruning
from crewline.runner.ports import Runner
from crewline.runner.pruning import has_table
from crewline.runner.storage import Database

log = logging.getLogger(__name__)

FIRST_SECONDS, EVERY_SECONDS = 600, 3600
_DAY = 86_400


async def keep_house(db: Database, runner: Runner, config: Callable[[], Config]) -> NoReturn:
    await asyncio.sleep(FIRST_SECONDS)
    while True:
        try:
            await tidy(db, runner, config().limits.history_days, config().plugins.sections())
        except Exception:
            log.exception("Old records could not be pruned")
        await asyncio.sleep(EVERY_SECONDS)


async def tidy(db: Database, runner: Runner, days: float, plugins: Collection[str]) -> None:
    # Counted from the last event, so that a service that was long off still has its past.
    last = await db.one("SELECT at FROM events ORDER BY number DESC LIMIT 1")
    before = min(time.time(), last["at"] if last else 0) - days * _DAY
    events, entries = await pruning.cursors(db)
    if await has_table(db, "plugin_feeds"):
        for name, position, owed in await db.all("SELECT name, position, owed FROM plugin_feeds"):
            read = min(json.loads(owed), default=position + 1) - 1
            plugin, hook, _ = name.rsplit(":", 2)
            if plugin in plugins:
                (entries if hook == "on_happening" else events).append(read)
    await runner.forget(before, min(events, default=sys.maxsize))
    await pruning.forget(db, before, min(entries, default=sys.maxsize))
