"""Follows the runner's events, and turns them into replies, reactions and dashboards."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NoReturn

from crewline.bot.github import GitHub, Repositories
from crewline.bot.github.values import Thread, User
from crewline.bot.groups import find_group
from crewline.bot.publish import dashboard, expectations, moves, wording
from crewline.bot.publish.expectations import Expectation
from crewline.bot.publish.filter import OutputFilter
from crewline.bot.publish.outbox import Outbox
from crewline.bot.publish.panels import Panels
from crewline.bot.publish.replies import Reply, reply_to
from crewline.bot.publish.rush import Rush
from crewline.bot.publish.scheduler import Scheduler
from crewline.bot.publish.subjects import Subject
from crewline.bot.publish.writes import dashboard_key
from crewline.bot.settings import GitHubSettings
from crewline.runner import pulse
from crewline.runner.commands import ListGroups
from crewline.runner.events import (
    AgentChanged,
    DeliveryEnded,
    Event,
    GroupMoved,
    GroupPaused,
    LoginRestored,
    MessageSent,
    PromptOpened,
    SessionLost,
    TaskEnded,
    TaskHeld,
    TaskQueued,
    TaskStarted,
)
from crewline.runner.ports import Runner
from crewline.runner.storage import Database, Transaction
from crewline.runner.values import Activity, Group, Task, TaskState

log = logging.getLogger(__name__)

REFRESH_SECONDS = 300.0
"""How often a running task's elapsed time is brought up to date."""

_TROUBLES = (Activity.STUCK, Activity.CRASHED)
_SKIPS_PER_COMMIT = 500
_PAUSE_AFTER_FAULT = 5
_GIVE_WAY_SECONDS = 0.02


class Publisher:
    def __init__(
        self,
        settings: GitHubSettings,
        db: Database,
        github: GitHub,
        repositories: Repositories,
        runner: Runner,
        local_paths: Sequence[Path],
        clock: Callable[[], float] = time.time,
        more_secrets: Callable[[], frozenset[str]] = frozenset,
        serves: Callable[[Thread, str], bool] = lambda thread, group: True,
        threads_of: Callable[[str], Sequence[Thread]] = lambda group: (),
    ) -> None:
        self._serves = serves
        self._threads_of = threads_of
        self.outbox = Outbox(db, Scheduler(settings, db, github, repositories, clock), clock)
        self.filter = OutputFilter(
            lambda: github.secrets() | runner.secrets() | more_secrets(), local_paths
        )
        self.panels = Panels(self.filter)
        self.plugins_settled: Callable[[], Awaitable[None]] = partial(asyncio.sleep, 0)
        """Returns once no plugin is starting, so that all that they add is in place."""
        self._settings = settings
        self._db = db
        self._repositories = repositories
        self._runner = runner
        self._clock = clock
        self.followers: list[Callable[[Event, Expectation], Awaitable[None]]] = []
        """Each hears of an event before it is published, and again if a crash cuts that short.

        A task's start and an agent's routine changes may be passed over.
        """
        self.claimants: list[Callable[[Task], Awaitable[bool]]] = []
        """One that says yes to a task that is done posts its answer later, in a larger outcome."""
        self.enclosures: Callable[[Task, Thread], Awaitable[str]] | None = None
        """Gives the Markdown that goes under a task's outcome."""
        self.surroundings: Callable[[Thread, Group], Awaitable[dashboard.Surroundings]] | None
        self.surroundings = None
        self._groups: set[str] = set()
        self._tops: dict[str, str | None] = {}
        self._drawn_through: dict[str, int] = {}
        """For each group, the last event that its dashboard is known to take in."""
        self._were_running: set[str] = set()
        self._maybe_running = asyncio.Event()
        self._rush = Rush()
        # Keeps a refresh from writing an older picture over an event's newer one.
        self._drawing = asyncio.Lock()

    async def expect(
        self, tx: Transaction, task_key: str, group: str, subject: Subject, requester: User
    ) -> None:
        """Say where a task's outcome goes. Commit this before the task is submitted."""
        await expectations.add(tx, group, Expectation(task_key, subject, requester.login))
        tx.on_commit(lambda: self._groups.add(group))

    def expected_in(self, group: str, top: str | None) -> str:
        """A side group speaks on its top group's thread, unless it has been given one itself."""
        return group if top is None or group in self._groups else top

    async def status(self, thread: Thread, group: Group | None, *, boxes: bool = False) -> str:
        """The text that `/crew status` answers with."""
        if group is None:
            return wording.NO_AGENT
        if self.is_exposed(thread, group.id):
            return wording.STATUS_ELSEWHERE
        around = await self.surroundings(thread, group) if self.surroundings else None
        private = self._private(thread)
        more, now = await self.panels.of(thread), self._clock()
        text = dashboard.render(group, self.filter, now, around, private=private, busy=more.state)
        text = "\n\n".join([text, *more.lines])
        if more.alone and _is_unused(group) and around and not around.asks:
            text = dashboard.of_panels(group, more.lines, around, self.filter)
        return f"{text}\n\n{dashboard.offers(group, around, more.boxes)}" if boxes else text

    def is_exposed(self, thread: Thread, group: str) -> bool:
        """Whether it is a public pull request of a group that began in private."""
        threads = self._threads_of(group)
        return thread in threads[1:] and self._private(threads[0]) and not self._private(thread)

    async def redraw(self, thread: Thread, group_id: str) -> None:
        """For a change that the runner knows nothing of."""
        if thread in (threads := self._threads_of(group_id)):
            thread = threads[0]  # A pull request gets no dashboard of its own just for that.
        async with self._drawing:
            if group_id in self._groups and (group := await self._group(group_id)):
                async with self._db.write() as tx:
                    await self._draw(tx, group, thread, settled=False)

    async def show(self, thread: Thread, group_id: str, *, settled: bool) -> None:
        """Unlike `redraw`, this gives that very thread a dashboard if it has none."""
        async with self._drawing:
            if not self.is_exposed(thread, group_id) and (group := await self._group(group_id)):
                async with self._db.write() as tx:
                    body = await self.status(thread, group, boxes=True)
                    await self.outbox.dashboard(tx, thread, body, settled=settled)

    async def confide(self, thread: Thread, key: str, headline: str, detail: str) -> str:
        """`detail` for a private thread. A public one gets a line on where it went instead."""
        if self._private(thread):
            return detail
        async with self._db.write() as tx:
            if await self._forward(tx, key, wording.Notice(headline, "", detail), thread):
                return wording.details_elsewhere(in_control_repository=True)
        return wording.NOWHERE_PRIVATE

    async def run(self) -> NoReturn:
        self._groups |= await expectations.groups(self._db)
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(_keep_going(self._follow))
            tasks.create_task(_keep_going(self._refresh))
            tasks.create_task(_keep_going(self._draw_put_off))
            await _keep_going(self.outbox.run)
        raise AssertionError("unreachable")

    async def _follow(self) -> None:
        stored = waited_through = await expectations.cursor(self._db)
        async for number, event in self._runner.events(stored):
            if isinstance(event, TaskQueued) and number > waited_through:
                # Its paste goes before its dashboard. One wait covers a whole backlog.
                await asyncio.sleep(_GIVE_WAY_SECONDS)
                waited_through = await self._runner.last_event()
            if (
                self._is_news(number, event)
                and await self._is_shown(event)
                and not self._puts_off(event)
            ):
                await self.plugins_settled()
                with pulse.step("outbox", f"event {number}", may_queue=True):
                    async with self._drawing:
                        await self._publish(number, event)
                stored = number
            elif number - stored >= _SKIPS_PER_COMMIT:
                async with self._db.write() as tx:
                    await expectations.advance(tx, number)
                stored = number

    def _is_news(self, number: int, event: Event) -> bool:
        """In a backlog, results must not wait behind redrawings that would change nothing."""
        if _is_routine(event) or isinstance(event, TaskStarted):
            return number > self._drawn_through.get(event.group, 0)
        return not isinstance(event, MessageSent | DeliveryEnded)

    def _puts_off(self, event: Event) -> bool:
        shown = self._tops.get(event.group) or event.group
        may_wait = _is_routine(event) and shown in self._groups
        return may_wait and self._rush.puts_off(shown, time.monotonic())

    async def _draw_put_off(self) -> None:
        while True:
            names = await self._rush.next_groups()
            await self.plugins_settled()
            await self._draw_together(names)

    async def _draw_together(self, names: list[str]) -> None:
        async with self._drawing:
            groups = [group for name in names if (group := await self._group(name))]
            async with self._db.write() as tx:
                for group in groups:
                    expected = await expectations.closest(tx, group.id, _key_in_hand(group))
                    await self._draw(tx, group, expected.subject.thread, settled=False)

    async def _is_shown(self, event: Event) -> bool:
        if event.group not in self._tops and event.group not in self._groups:
            group = await self._group(event.group)
            self._tops[event.group] = group.top if group else None
        return self.expected_in(event.group, self._tops.get(event.group)) in self._groups

    async def _publish(self, number: int, event: Event) -> None:
        # An outcome is drawn in its own task's thread, which may not be that of the task in hand.
        is_outcome = isinstance(event, TaskEnded | TaskHeld)
        latest = None if is_outcome else await self._runner.last_event()
        group = await self._group(event.group)
        top = group.top if group else self._tops.get(event.group)
        shown = await self._group(top) if top else group
        # Where threads share a group, a subtask belongs to that of the task in hand.
        key = _task_key(event, group)
        expected = await expectations.closest(self._db, self.expected_in(event.group, top), key)
        if top and expected.task_key != key and event.group not in self._groups:
            expected = await expectations.closest(self._db, top, _key_in_hand(shown))
        for follow in self.followers:
            await follow(event, expected)
        reply = None
        if is_outcome or isinstance(
            event, PromptOpened | SessionLost | LoginRestored | GroupPaused
        ):
            # Filtering a long answer takes a while, and webhooks must not wait for it.
            asked = expected
            if top and isinstance(event, TaskHeld) and key:
                asked = replace(expected, task_key=key)  # The thread waits for it all the same.
            reply = await asyncio.to_thread(reply_to, number, event, group, asked, self.filter)
        if isinstance(event, GroupMoved) and not event.is_over:
            told = moves.moved(event, private=self._private(expected.subject.thread))
            reply = Reply(f"moved:{number}", told)
        if not (is_outcome or self._serves(expected.subject.thread, top or event.group)):
            reply = None  # The thread has another group now.
        if reply and isinstance(event, TaskEnded) and await self._is_claimed(event.task):
            reply = None
        if reply and isinstance(event, TaskEnded) and self.enclosures:
            enclosed = await self.enclosures(event.task, expected.subject.thread)
            reply = replace(reply, enclosed=enclosed)
        async with self._db.write() as tx:
            if reply:
                await self._add_reply(tx, reply, expected)
            if shown:
                # The group may be ahead of this event: its end is shown with its last answer.
                ended = isinstance(event, TaskEnded) and not shown.open_tasks
                await self._draw(tx, shown, expected.subject.thread, settled=ended)
            await expectations.advance(tx, number)
        if latest:
            self._drawn_through[event.group] = latest
        if group and _running(group):
            self._were_running.add(group.id)
            self._maybe_running.set()

    async def _is_claimed(self, task: Task) -> bool:
        claimants = tuple(self.claimants) if task.state is TaskState.DONE else ()
        return any([await claims(task) for claims in claimants])

    async def _add_reply(self, tx: Transaction, reply: Reply, expected: Expectation) -> None:
        subject, content = expected.subject, reply.content
        if isinstance(content, wording.Notice):
            detail = content.detail
            if detail and not self._private(subject.thread):
                forwarded = await self._forward(tx, reply.key, content, subject.thread)
                detail = wording.details_elsewhere(in_control_repository=forwarded)
            content = wording.notice(expected.login, content, detail)
        if reply.enclosed:
            content = f"{content}\n\n{reply.enclosed}"
        await self.outbox.comment(tx, subject.thread, reply.key, content, reply_to=subject)
        if reply.verdict:
            await self.outbox.react(tx, subject, reply.verdict)

    async def _forward(
        self, tx: Transaction, key: str, told: wording.Notice, thread: Thread
    ) -> bool:
        """Put a public thread's notice, in full, in the control repository, if there is one."""
        control = self._repositories.private_named(self._settings.control_repository)
        origin = self._repositories.get(thread.repository)
        if control is None or origin is None:
            return False
        url = f"{self._settings.url}/{origin.full_name}/issues/{thread.number}"
        body = wording.forwarded(f"{origin.full_name}#{thread.number}", url, told)
        issue = f"notices:{control.id}"
        await self.outbox.issue(tx, control.id, issue, wording.NOTICES_TITLE, wording.NOTICES_BODY)
        await self.outbox.follow_up(tx, issue, f"details:{key}", body)
        return True

    async def _refresh(self) -> None:
        active = await self._runner.execute(ListGroups(active=True))
        self._were_running.update(group.id for group in active if _running(group))
        while True:
            self._maybe_running.clear()
            if not await self._running_groups():
                await self._maybe_running.wait()
            await asyncio.sleep(REFRESH_SECONDS)
            async with self._drawing:
                for group in await self._running_groups():
                    expected = await expectations.closest(self._db, group.id, None)
                    async with self._db.write() as tx:
                        await self._draw(tx, group, expected.subject.thread, settled=False)

    async def _draw(self, tx: Transaction, group: Group, thread: Thread, *, settled: bool) -> None:
        """A group's first thread always has a dashboard, and its pull requests once asked in."""
        home, *pulls = self._threads_of(group.id) or [thread]
        shown = [pull for pull in pulls if await _has_dashboard(tx, pull)]
        for each in dict.fromkeys([thread, home, *shown]):
            is_new = _is_unused(group) and not await _has_dashboard(tx, each)
            if is_new and (await self.panels.of(each)).alone:
                continue
            if self._serves(each, group.id) and not self.is_exposed(each, group.id):
                body = await self.status(each, group, boxes=True)
                await self.outbox.dashboard(tx, each, body, settled=settled)

    async def _running_groups(self) -> list[Group]:
        names, self._were_running = self._were_running, set()
        groups = [group for name in names if (group := await self._group(name)) and _running(group)]
        self._were_running.update(group.id for group in groups)
        return [group for group in groups if group.id in self._groups and not group.parent]

    async def _group(self, name: str) -> Group | None:
        return await find_group(self._runner, name)

    def _private(self, thread: Thread) -> bool:
        repository = self._repositories.get(thread.repository)
        return repository is not None and repository.private


async def _has_dashboard(tx: Transaction, thread: Thread) -> bool:
    key = dashboard_key(thread)
    return await tx.one("SELECT 1 FROM outbox WHERE key = ?", (key,)) is not None


def _is_routine(event: Event) -> bool:
    return isinstance(event, AgentChanged) and event.agent.activity not in _TROUBLES


def _task_key(event: Event, group: Group | None) -> str | None:
    if isinstance(event, TaskEnded | TaskHeld):
        return event.task.key
    return _key_in_hand(group)


def _key_in_hand(group: Group | None) -> str | None:
    return group.open_tasks[0].key if group and group.open_tasks else None


def _is_unused(group: Group) -> bool:
    return not (group.open_tasks or group.last_task or len(group.agents) > 1)


def _running(group: Group) -> bool:
    return bool(group.jobs) or any(task.state is TaskState.RUNNING for task in group.open_tasks)


async def _keep_going(work: Callable[[], Awaitable[None]]) -> NoReturn:
    while True:
        try:
            await work()
        except Exception:
            log.exception("Publishing failed, and will be tried again")
        await asyncio.sleep(_PAUSE_AFTER_FAULT)
