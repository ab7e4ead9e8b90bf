"""The commands that start, stop and look at agents."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

from crewline.runner.commands import (
    GetAgent,
    InterruptAgent,
    LoginChanged,
    ReadScreen,
    ReportProgress,
    RestartAgent,
    StartAgent,
    StartGroup,
    StopAgent,
    StopGroup,
)
from crewline.runner.errors import TooLarge, UserError
from crewline.runner.events import AgentChanged
from crewline.runner.integrations import KINDS
from crewline.runner.messages import deliveries
from crewline.runner.messages.envelope import check_text, pasteable
from crewline.runner.messages.values import Delivery
from crewline.runner.pool import backlog, families, roster, views
from crewline.runner.pool.drivers import Drivers
from crewline.runner.pool.parts import Parts
from crewline.runner.pool.records import Wanted
from crewline.runner.spending import meter
from crewline.runner.storage import Transaction
from crewline.runner.values import Activity, Agent, AgentDetail, Progress, Started, Task, TaskState

MAX_PROGRESS_CHARACTERS = 1000
MAX_TODOS = 50
MAX_HISTORY = 5000


@dataclass(frozen=True)
class AgentCommands:
    parts: Parts
    drivers: Drivers

    async def start_group(self, command: StartGroup) -> tuple[Started, ...]:
        rows = await roster.addresses(self.parts.db, command.group)
        return await self._start([row["id"] for row in rows])

    async def start_agent(self, command: StartAgent) -> Started:
        [started] = await self._start([await roster.find(self.parts.db, command.agent)])
        return started

    async def restart_agent(self, command: RestartAgent) -> Started:
        agent = await roster.find(self.parts.db, command.agent)
        [started] = await self._start([agent], anew=True)
        return started

    async def stop_group(self, command: StopGroup) -> tuple[Task, ...]:
        await roster.group_row(self.parts.db, command.group)
        agents = [
            row["id"]
            for row in await families.agents(self.parts.db, command.group)
            if not row["removed"]
            and (row["group_id"] == command.group or row["wanted"] != "stopped")
        ]
        return await self._stop(agents)

    async def stop_agent(self, command: StopAgent) -> Agent:
        agent = await roster.find(self.parts.db, command.agent)
        await self._stop([agent])
        return await views.agent(self.parts.db, agent)

    async def interrupt_agent(self, command: InterruptAgent) -> Agent:
        async with self.parts.db.write() as tx:
            agent = await roster.find(tx, command.agent)
            run = (await roster.live_runs(tx, agent)).get(agent)
            if run is None:
                raise UserError(f"`{agent}` is not running, so there is nothing to interrupt.")
            work = run.paste and await backlog.next_work(tx, agent, only=run.paste.delivery)
            if work and work.task:
                await self.parts.ledger.end(tx, work.task, TaskState.CANCELLED)
            elif work:
                journal = self.parts.journal
                await deliveries.end(tx, journal, work.delivery, Delivery.CANCELLED, "interrupted")
            else:
                tx.on_commit(lambda: self.drivers.wake(agent).interrupt())
        await self.drivers.settle([agent])
        return await views.agent(self.parts.db, agent)

    async def get_agent(self, command: GetAgent) -> AgentDetail:
        db = self.parts.db
        return await views.agent_detail(db, await roster.find(db, command.agent, command.group))

    async def read_screen(self, command: ReadScreen) -> str:
        if not 0 <= command.history <= MAX_HISTORY:
            raise UserError(f"A terminal keeps from 0 to {MAX_HISTORY:,} lines of history.")
        agent = await views.agent(self.parts.db, await roster.find(self.parts.db, command.agent))
        if agent.running:
            return await self.parts.panes.screen(agent.id, command.history)
        last = self.parts.launcher.folders(agent.id).last_screen
        return last.read_text(encoding="utf-8") if last.exists() else ""

    async def report_progress(self, command: ReportProgress) -> None:
        check_text(command.summary)
        texts = (command.summary, command.stage, command.next_step, command.blocker)
        if len(command.todos) > MAX_TODOS:
            raise TooLarge(f"A to-do list takes up to {MAX_TODOS} items.")
        if any(len(text or "") > MAX_PROGRESS_CHARACTERS for text in (*texts, *command.todos)):
            raise TooLarge(f"Each field takes up to {MAX_PROGRESS_CHARACTERS:,} characters.")
        summary, stage, step, blocker = (pasteable(text or "").strip() or None for text in texts)
        items = (pasteable(each).strip().removeprefix("- ") for each in command.todos)
        todos, now = tuple(filter(None, items)), time.time()
        progress = Progress(summary or "", stage, step, blocker, command.outcome, now, todos)
        async with self.parts.db.write() as tx:
            [row] = await tx.all(
                "UPDATE agents SET progress = ? WHERE id = ? RETURNING *",
                (views.PROGRESS.dump_json(progress), await roster.find(tx, command.agent)),
            )
            agent = views.agent_from(row)
            await self.parts.journal.append(tx, AgentChanged(agent.group, agent))

    async def login_changed(self, command: LoginChanged) -> None:
        self.parts.settings.integration(command.integration)
        async with self.parts.db.write() as tx:
            await meter.forget_quota(tx, command.integration)
            self.drivers.wake_on_commit(tx, await _retire_runs_on(tx, command.integration))
            self.drivers.wake_on_commit(tx, await roster.release_holds(tx, command.integration))

    async def _start(self, agents: Sequence[str], *, anew: bool = False) -> tuple[Started, ...]:
        async with self.parts.db.write() as tx:
            were_running = {} if anew else await roster.live_runs(tx)
            for agent in agents:
                await roster.want(tx, agent, Wanted.RUNNING)
                if anew:
                    await roster.retire_run(tx, agent)
            self.drivers.wake_on_commit(tx, agents)
        await self.drivers.settle(agents)
        now = [await views.agent(self.parts.db, agent) for agent in agents]
        return tuple(_outcome(agent, agent.id in were_running) for agent in now)

    async def _stop(self, agents: Sequence[str]) -> tuple[Task, ...]:
        cancelled: list[Task] = []
        async with self.parts.db.write() as tx:
            for agent in agents:
                await roster.want(tx, agent, Wanted.STOPPED)
                cancelled += await self.parts.ledger.end_all_of(tx, agent, TaskState.CANCELLED)
                self.drivers.reconsider_on_commit(tx, agent)
        await self.drivers.settle(agents)
        return tuple(cancelled)


async def _retire_runs_on(tx: Transaction, integration: str) -> list[str]:
    """They hold the old login, which may be revoked next. Their sessions resume on the new one."""
    retired = []
    for agent, run in (await roster.live_runs(tx)).items():
        used = run.target or await roster.member(tx, agent)
        if used.integration == integration and KINDS[run.session.kind].has_hooks:
            await roster.retire_run(tx, agent)
            retired.append(agent)
            if run.paste:  # This must not be the try that fails it.
                reset = "UPDATE deliveries SET misses = 0, reminders = 0 WHERE id = ?"
                await tx.run(reset, (run.paste.delivery,))
    return retired


def _outcome(agent: Agent, was_running: bool) -> Started:
    if agent.running:
        return Started(agent.id, "already_running" if was_running else "started")
    failed = agent.activity is Activity.CRASHED or agent.attention
    return Started(agent.id, "failed" if failed else "waiting", agent.reason)
