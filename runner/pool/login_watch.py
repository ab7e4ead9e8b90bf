"""Keeps one agent from putting the others on another account, through the login that they share."""

import asyncio
import logging
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import NoReturn

from crewline.runner.errors import UserError
from crewline.runner.events import LoginRestored
from crewline.runner.pool import exposure, views
from crewline.runner.pool.parts import Parts
from crewline.runner.shared_login import SharedLogin
from crewline.runner.waking import woken_or_after

log = logging.getLogger(__name__)

LOOK_SECONDS = 0.5
IDLE_SECONDS = 30


async def watch_logins(parts: Parts, at_work: Callable[[Iterable[str]], int]) -> NoReturn:
    logins = parts.launcher.logins
    while True:
        news = parts.journal.grown
        for login in set(logins.values()):
            try:
                with suppress(UserError):  # A full disk. The next look tries again.
                    await vet(parts, login)
            except Exception:
                log.exception("The login in %s could not be looked at", login.root)
        await asyncio.sleep(LOOK_SECONDS)
        if not at_work(logins):
            await woken_or_after(news, IDLE_SECONDS)


async def vet(parts: Parts, login: SharedLogin, *launching: str) -> None:
    """Accept a refresh. Undo any other change, and restart the CLIs that may have read it."""

    def sharers() -> set[str]:
        return {agent for agent, used in parts.launcher.logins.items() if used == login}

    running = sharers()  # One of them may have ended by the time that it is undone.
    try:
        if not (login.has_changed() and await asyncio.to_thread(login.accept_or_undo)):
            return
    except OSError as error:
        raise UserError(f"The login {login.file} cannot be kept: {error.strerror}.") from None
    log.warning("%s was changed by more than a refresh, and has been put back.", login.file)
    running |= sharers()
    await exposure.cut_off(parts, running)
    async with parts.db.write() as tx:
        agents = [await views.agent(tx, agent) for agent in (*running, *launching)]
        for group, agent in {agent.group: agent for agent in agents}.items():
            await parts.journal.append(tx, LoginRestored(group, agent.integration))
