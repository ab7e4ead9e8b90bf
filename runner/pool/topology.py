"""Makes the tables of groups and agents follow `config.yaml`.

What the file drops is only marked as removed, so a slip of the editor loses no session.
"""

import json
import time

from crewline.runner.assignments import assign
from crewline.runner.errors import UserError
from crewline.runner.events import GroupChanged
from crewline.runner.messages import deliveries
from crewline.runner.messages.deliveries import OPEN
from crewline.runner.messages.values import Delivery
from crewline.runner.pool import blueprints, roster, standing_lead, views
from crewline.runner.pool.drivers import Drivers
from crewline.runner.pool.parts import Parts
from crewline.runner.pool.records import Wanted
from crewline.runner.settings import RunnerSettings
from crewline.runner.storage import Reader, Transaction
from crewline.runner.values import TaskState


async def rehearse(parts: Parts, settings: RunnerSettings) -> None:
    await _check_ids(parts.db, settings)
    already = await _outdated(parts, parts.db, parts.settings)
    if changed := [a for a in await _outdated(parts, parts.db, settings) if a not in already]:
        raise UserError(
            f"That would change what {', '.join(f'`{agent}`' for agent in changed)} was started"
            f" with. Stop {'it' if len(changed) == 1 else 'them'} first."
        )


async def project(parts: Parts, drivers: Drivers, settings: RunnerSettings) -> None:
    async with parts.db.write() as tx:
        await _check_ids(tx, settings)
        before = await _fingerprints(tx)
        groups_before = await _groups_by_agent(tx)
        await tx.run("UPDATE groups SET removed = 1 WHERE declared")
        await tx.run(
            "UPDATE agents SET removed = 1 WHERE group_id IN (SELECT id FROM groups WHERE declared)"
        )
        await _declare(tx, settings)
        groups_now = await _groups_by_agent(tx)
        for agent, group in groups_before.items():
            if groups_now.get(agent) != group:
                why = "moved to another group" if agent in groups_now else "removed"
                await _leave(tx, parts, agent, f"the agent was {why}")
                drivers.reconsider_on_commit(tx, agent)
        await tx.run("UPDATE agents SET outdated = 0 WHERE outdated")
        outdated = [(agent,) for agent in await _outdated(parts, tx, settings)]
        await tx.run_many("UPDATE agents SET outdated = 1 WHERE id = ?", outdated)
        # A login may have been mended, here or while the service was down.
        drivers.wake_on_commit(tx, await roster.release_holds(tx))
        changed = {group for group, _ in before ^ await _fingerprints(tx)}
        await parts.journal.append(tx, *map(GroupChanged, sorted(changed)))
        tx.on_commit(lambda: setattr(parts, "settings", settings))
        if (settings.limits, settings.budgets) != (parts.settings.limits, parts.settings.budgets):
            tx.on_commit(drivers.wake_all)


async def add_lead(tx: Transaction, parts: Parts, group: str) -> None:
    """For a group that `config.yaml` does not declare."""
    agent = await free_id(tx, parts, assign(parts.settings, group, "").integration)
    await _put_agents(tx, parts.settings, group, [(agent, agent)])


async def free_id(tx: Transaction, parts: Parts, integration: str) -> str:
    from coolname import generate_slug  # Its word lists take a while to load.

    # Unique in a cluster, and with no machine's name, since public threads show ids.
    machine = f"-{parts.machine_number}" if parts.machine_number else ""
    while True:
        agent = f"{integration}.{generate_slug(2)}{machine}"
        if not await tx.one("SELECT 1 FROM agents WHERE id = ?", (agent,)):
            return agent


async def _leave(tx: Transaction, parts: Parts, agent: str, why: str) -> None:
    """Its run ends too, which holds that group's workspace and a capability for that group."""
    await roster.want(tx, agent, Wanted.STOPPED)
    await parts.ledger.end_all_of(tx, agent, TaskState.CANCELLED)
    for [delivery] in await tx.all(
        f"SELECT id FROM deliveries WHERE agent = ? AND ({OPEN} OR state = 'held')", (agent,)
    ):
        await deliveries.end(tx, parts.journal, delivery, Delivery.DEAD, why)


async def _declare(tx: Transaction, settings: RunnerSettings) -> None:
    for position, (group, declared) in enumerate(settings.groups.items()):
        await tx.run(
            "INSERT INTO groups (id, title, declared, position) VALUES (:id, :title, 1, :position)"
            " ON CONFLICT DO UPDATE SET title = :title, position = :position, removed = 0",
            {"id": group, "title": declared.title or group, "position": position},
        )
        agents = [(agent.id, agent.name or agent.id) for agent in declared.agents]
        await _put_agents(tx, settings, group, agents)
    role = assign(settings, "", "").role_view()
    await tx.run(
        "UPDATE agents SET role = ?1 WHERE role IS NOT ?1"
        " AND group_id IN (SELECT id FROM groups WHERE NOT declared)"
        " AND json_extract(CAST(choice AS TEXT), '$.role') IS NULL",
        (role and views.ROLE.dump_json(role),),
    )


async def _put_agents(
    tx: Transaction, settings: RunnerSettings, group: str, agents: list[tuple[str, str]]
) -> None:
    rows, moved = [], await standing_lead.still_moved(tx, settings, group)
    for position, (agent, name) in enumerate(agents):
        assignment = assign(settings, group, agent)
        role = (view := assignment.role_view()) and views.ROLE.dump_json(view)
        integration = moved.get(agent, assignment.integration)
        rows.append((agent, group, position, name, integration, role, time.time()))
    await tx.run_many(
        "INSERT INTO agents (id, group_id, position, name, integration, role, since)"
        " VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET removed = 0,"
        " (group_id, position, name, integration, role) = (excluded.group_id, excluded.position,"
        " excluded.name, excluded.integration, excluded.role)",
        rows,
    )


async def _check_ids(db: Reader, settings: RunnerSettings) -> None:
    agents = [agent.id for group in settings.groups.values() for agent in group.agents]
    if taken := await db.one(
        "SELECT id FROM groups WHERE NOT declared AND id IN (SELECT value FROM json_each(?))"
        " UNION ALL SELECT a.id FROM agents a JOIN groups g ON g.id = group_id"
        " WHERE NOT declared AND a.id IN (SELECT value FROM json_each(?))",
        (json.dumps(list(settings.groups)), json.dumps(agents)),
    ):
        raise UserError(f"The id `{taken[0]}` is taken by a thread's group. Choose another.")


async def _outdated(parts: Parts, db: Reader, settings: RunnerSettings) -> list[str]:
    """The running agents that these settings would start differently."""
    runs, places = await roster.live_runs(db), parts.launcher.places
    declared = {agent.id: name for name, group in settings.groups.items() for agent in group.agents}
    outdated = []
    for agent, group, integration, was_declared in await db.all(
        "SELECT a.id, g.id, integration, declared FROM agents a JOIN groups g ON g.id = group_id"
        " WHERE running"
    ):
        if agent not in runs or (was_declared and agent not in declared):
            continue
        group = declared.get(agent, group)
        try:
            choice = (await roster.member(db, agent)).choice
            assignment = assign(settings, group, agent, integration, choice)
            own = blueprints.own_instructions(settings, places, group, agent, assignment)
        except UserError:
            outdated.append(agent)
            continue
        if blueprints.prompt_digest(own, assignment) != runs[agent].prompt_digest:
            outdated.append(agent)
    return outdated


async def _groups_by_agent(db: Reader) -> dict[str, str]:
    rows = await db.all(
        "SELECT id, group_id FROM agents WHERE NOT removed"
        " AND group_id IN (SELECT id FROM groups WHERE declared)"
    )
    return {row["id"]: row["group_id"] for row in rows}


async def _fingerprints(db: Reader) -> set[tuple[str, tuple[object, ...]]]:
    rows = await db.all(
        "SELECT g.id, title, g.position, g.removed, a.id, a.position, name, integration, role,"
        " a.removed, outdated FROM groups g LEFT JOIN agents a ON group_id = g.id WHERE declared"
    )
    return {(row[0], tuple(row)) for row in rows}
