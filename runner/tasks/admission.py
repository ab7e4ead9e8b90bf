"""Takes a task in: once for each key, merged where it may be, and with its settings fixed."""

from dataclasses import replace

from crewline.runner.assignments import Assignment, Choice, assign, parse_target
from crewline.runner.commands import MAX_TEXT_BYTES, ChangeLead, SubmitTask
from crewline.runner.errors import TooLarge, UserError
from crewline.runner.memory import audiences
from crewline.runner.messages import timeline
from crewline.runner.messages.deliveries import Rank
from crewline.runner.messages.envelope import check_text
from crewline.runner.messages.handlers import resume
from crewline.runner.messages.timeline import Draft
from crewline.runner.messages.values import Delivery
from crewline.runner.pool import roster
from crewline.runner.pool.drivers import Drivers
from crewline.runner.pool.membership import add_colleague
from crewline.runner.pool.parts import Parts
from crewline.runner.pool.records import Wanted
from crewline.runner.settings import RunnerSettings
from crewline.runner.storage import Row, Transaction
from crewline.runner.tasks import inputs, ledger
from crewline.runner.values import MemoryAccess, Task

MAX_KEY_CHARACTERS = 256
MAX_DATA_BYTES = 64 * 1024
MAX_TIMEOUT_MINUTES = 525_600


def check(command: SubmitTask) -> None:
    check_text(command.text)
    check_timeout(command.timeout_minutes)
    inputs.check_documents(command.documents)
    if command.memory:
        audiences.check(command.memory)
    if max(len(command.key or ""), len(command.coalesce or "")) > MAX_KEY_CHARACTERS:
        raise UserError(f"A task's key has up to {MAX_KEY_CHARACTERS} characters.")
    if len(command.data.encode()) > MAX_DATA_BYTES:
        raise TooLarge(f"A task's data takes up to {MAX_DATA_BYTES // 1024} KiB.")


def check_timeout(minutes: float | None) -> None:
    if minutes is not None and not 0 < minutes <= MAX_TIMEOUT_MINUTES:
        raise UserError(f"A time limit is above 0, and at most {MAX_TIMEOUT_MINUTES:,} minutes.")


async def admit(
    tx: Transaction, parts: Parts, drivers: Drivers, command: SubmitTask, parent: int | None = None
) -> Task:
    """For a command that has passed `check`. A child runs in the slot of its `parent`'s tree."""
    group = command.group
    if command.key and (task := await ledger.with_key(tx, command.key)):
        if task.group != group:
            raise UserError(f"That key belongs to task {task.id}, in another group.")
        return task
    agent, assignment = await _assignee(tx, parts, drivers, command)
    if agent["wanted"] in (Wanted.STOPPED, Wanted.GIVEN_UP) or agent["hold"]:
        await roster.want(tx, agent["id"], Wanted.ON_DEMAND)
    if agent["paused"]:
        await resume(tx, parts, drivers, group)
    drivers.wake_on_commit(tx, [agent["id"]])
    if command.coalesce and (task := await _merge(tx, command, agent["id"], assignment)):
        return task
    draft, kept = Draft(group, command.requester, command.text), parts.settings.limits.kept_messages
    posted = await timeline.post(tx, draft, [agent["id"]], Delivery.QUEUED, kept)
    return await parts.ledger.admit(tx, command, posted.id, agent["id"], assignment, parent)


async def _assignee(
    tx: Transaction, parts: Parts, drivers: Drivers, command: SubmitTask
) -> tuple[Row, Assignment]:
    agents = await roster.addresses(tx, command.group)
    agent = roster.pick(agents, command.agent) if command.agent else agents[0]
    integration, asked = parse_target(command.target)
    if integration not in (None, agent["integration"]):
        parts.settings.integration(integration or "")
        if command.agent:
            raise UserError(
                f"`{agent['id']}` runs on `{agent['integration']}`, not `{integration}`."
            )
        agent = await _colleague(tx, parts, drivers, command.group, agents, integration or "")
    assignment = assignment_of(parts.settings, command.group, agent, asked)
    if command.timeout_minutes:
        assignment = replace(assignment, time_limit=command.timeout_minutes * 60)
    return agent, assignment


def assignment_of(
    settings: RunnerSettings, group: str, agent: Row, asked: Choice | None = None
) -> Assignment:
    own = roster.CHOICE.validate_json(agent["choice"]) if agent["choice"] else Choice()
    if asked:
        own = replace(own, model=asked.model or own.model, effort=asked.effort or own.effort)
    return assign(settings, group, agent["id"], agent["integration"], own)


async def _colleague(
    tx: Transaction, parts: Parts, drivers: Drivers, group: str, agents: list[Row], integration: str
) -> Row:
    """The agent that does the lead's tasks on another CLI."""
    settings = parts.settings
    role = assignment_of(settings, group, agents[0]).role_id
    able = [each for each in agents if each["integration"] == integration]
    for each in able:
        if assignment_of(settings, group, each).role_id == role:
            return each
    if group not in settings.groups:
        added = await add_colleague(tx, parts, drivers, ChangeLead(group, integration, role=role))
        return roster.pick(await roster.addresses(tx, group), added)
    if not able:
        raise UserError(f"No agent of `{group}` runs on `{integration}`. Add one in `config.yaml`.")
    return able[0]


async def _merge(
    tx: Transaction, command: SubmitTask, agent: str, assignment: Assignment
) -> Task | None:
    """Only into a task that would run in the same way, and that has room."""
    size = len(f"\n\n{command.text}".encode())
    waiting = await tx.one(
        "SELECT * FROM tasks WHERE agent = ? AND coalesce_key = ? AND ended_at IS NULL"
        " AND (owner, is_plan, integration, model, effort) IS (?, ?, ?, ?, ?) AND size <= ?"
        " ORDER BY id DESC LIMIT 1",
        (
            *(agent, command.coalesce, command.owner, command.plan, assignment.integration),
            *(assignment.model, assignment.effort, MAX_TEXT_BYTES - size),
        ),
    )
    if waiting is None:
        return None
    task, had = waiting["id"], ledger.memory_of(waiting) or MemoryAccess()
    wants = command.memory or MemoryAccess()
    if (had.read, had.write) != (wants.read, wants.write):
        return None
    if not inputs.fit_together(await inputs.documents_of(tx, task), command.documents):
        return None
    await inputs.add_documents(tx, task, command.documents)
    await tx.run(
        "INSERT INTO task_merges VALUES (?, ?, ?, ?)",
        (task, command.key or None, command.text, command.data),
    )
    if command.memory:
        await tx.run("UPDATE tasks SET memory = ? WHERE id = ?", (ledger.stored(wants), task))
    if not command.background:
        promotion = "UPDATE deliveries SET rank = rank & ~? WHERE message = ?"
        await tx.run(promotion, (Rank.BACKGROUND, waiting["message"]))
    [row] = await tx.all(
        "UPDATE tasks SET merged = merged + 1, size = size + ?, background = background AND ?,"
        " checkout = coalesce(?, checkout), time_limit = max(time_limit, ?) WHERE id = ?"
        " RETURNING *",
        (size, command.background, ledger.stored(command.checkout), assignment.time_limit, task),
    )
    return ledger.task_from(row)
