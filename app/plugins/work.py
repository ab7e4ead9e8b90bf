"""What a plugin does unasked: background work, pollers and hooks."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Hashable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, NoReturn

from crewline.app.plugins.feeds import Feed
from crewline.app.plugins.guard import Guard, PluginFailed
from crewline.bot.plugins import Crew
from crewline.bot.plugins.crew import EventHook, Limited, Registered
from crewline.runner.events import Event, TaskEnded

RECOVERED_SECONDS = 60
"""Background work that has run this long since it last raised is no longer at fault."""

Loop = Callable[[], Awaitable[None]]


async def loops(crew: Crew, registered: Registered, guard: Guard, last_event: int) -> list[Loop]:
    """Each is to run while the plugin does. New hooks hear of the events after `last_event`."""
    found: list[Loop] = [partial(_background, guard, work) for work in registered.backgrounds]
    found += [partial(_poll, guard, *poller) for poller in registered.pollers]

    async def feed(
        kind: str,
        hooks: Sequence[Limited[Any]],
        source: Callable[[int], AsyncIterator[tuple[int, Any]]],
        newest: int,
        lane_of: Callable[[Any], Hashable | None],
        told: Callable[[Any], object] = lambda news: news,
    ) -> None:
        async def deliver(hook: Limited[Any], news: Any) -> None:
            part = f"{kind} {_name(hook.function)} in {lane_of(news)}"
            await guard.insist(part, partial(hook.function, told(news)), hook.limit)

        def lane_for(hook: Limited[Any], news: Any) -> Hashable | None:
            return None if isinstance(hook, EventHook) and not hook.only(news) else lane_of(news)

        for place, hook in enumerate(hooks):
            opened = await Feed[Any].open(crew.db, f"{crew.name}:{kind}:{place}", newest)
            run = partial(opened.run, source, partial(lane_for, hook), partial(deliver, hook))
            found.append(partial(guard.insist, f"{kind} {_name(hook.function)}", run, None))

    def own_end(event: Event) -> str | None:
        is_own = isinstance(event, TaskEnded) and event.task.owner == crew.name
        return event.group if is_own else None

    events = crew.runner.events
    await feed("after_task", registered.task_hooks, events, last_event, own_end, lambda e: e.task)
    await feed("on_event", registered.event_hooks, events, last_event, lambda e: e.group)
    if crew.github and registered.inbox_hooks:
        inbox = crew.github.inbox
        newest = await inbox.last_settled()
        await feed("on_happening", registered.inbox_hooks, inbox.follow, newest, _thread_of)
    return found


async def _background(guard: Guard, work: Callable[[], Awaitable[object]]) -> None:
    part = f"background {_name(work)}"

    async def attempt() -> None:
        recovery = asyncio.get_running_loop().call_later(
            RECOVERED_SECONDS, guard.faults.clear, part
        )
        try:
            await work()
        finally:
            recovery.cancel()

    await guard.insist(part, attempt, None)


async def _poll(
    guard: Guard, seconds: float, poll: Limited[Callable[[], Awaitable[object]]]
) -> NoReturn:
    while True:
        with suppress(PluginFailed):
            await guard.call(f"poller {_name(poll.function)}", poll.function, poll.limit)
        await asyncio.sleep(seconds)


def _thread_of(entry: Any) -> str:
    thread = entry.happening.thread
    return f"#{thread.number} of repository {thread.repository}"


def _name(function: Any) -> str:
    return str(getattr(getattr(function, "func", function), "__qualname__", "call"))
