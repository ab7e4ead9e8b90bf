"""Who is in a group that `config.yaml` does not declare."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from itertools import chain, count

from crewline.runner.assignments import Choice, assign, parse_target
from crewline.runner.commands import (
    ChangeLead,
    GetOffer,
    JoinGroup,
    LeaveGroup,
    ListPastAgents,
    OpenGroup,
)
from crewline.runner.errors import UserError
from crewline.runner.events import GroupChanged
from crewline.runner.messages import deliveries
from crewline.runner.names import labels_named
from crewline.runner.pool import families, roster, standing_lead, topology, views
from crewline.runner.pool.drivers import Drivers
from crewline.runner.pool.parts import Parts
from crewline.runner.pool.records import Wanted
from crewline.runner.spending.parking import Parking
from crewline.runner.storage import Row, Transaction
from crewline.runner.values import Agent, Offer, TaskState

MAX_AGENTS = 20

_TAKING_OVER = " You take this task over from another agent. What it did is in the workspace."


@dataclass(frozen=True)
class Membership:
    parts: Parts
    drivers: Drivers

    async def get_offer(self, command: GetOffer) -> Offer:
        settings = self.parts.settings
        kinds = {name: settings.integration(name).kind or name for name in settings.in_use()}
        configured = tuple(name for name, kind in kinds.items() if kind != "plain")
        return Offer(tuple(settings.roles), settings.on_offer(), tuple(settings.groups), configured)

    async def list_past_agents(self, command: ListPastAgents) -> tuple[Agent, ...]:
        rows = await self.parts.db.all(
            "SELECT * FROM agents WHERE group_id = ? AND removed ORDER BY rowid", (command.group,)
        )
        if command.sides:
            family = await families.agents(self.parts.db, command.group)
            rows += [row for row in family if row["group_id"] != command.group]
        return tuple(map(views.agent_from, rows))

    async def join_group(self, command: JoinGroup) -> Agent:
        async with self.parts.db.write() as tx:
            if made := await _made_by(tx, command.key):
                return made
            present = await _changeable(tx, command.group)
            if len(present) >= MAX_AGENTS:
                raise UserError(f"A group takes {MAX_AGENTS} agents. Remove one first.")
            names = chain([command.role], (f"{command.role}-{n}" for n in count(2)))
            taken = {"lead", "all", *(row["name"] for row in present)}
            name = next(name for name in names if name not in taken)
            agent = await self._add(tx, command, command.role, name)
            return await views.agent(tx, agent)

    async def leave_group(self, command: LeaveGroup) -> None:
        async with self.parts.db.write() as tx:
            lead, *others = await _changeable(tx, command.group)
            if command.agent == lead["id"]:
                raise UserError("The lead cannot be removed, only replaced.")
            gone = "SELECT 1 FROM agents WHERE id = ? AND group_id = ? AND removed"
            if await tx.one(gone, (command.agent, command.group)):
                return
            agent = roster.pick(others, command.agent)["id"]
            await self._dismiss(tx, command.group, agent)
        await self.drivers.settle([agent])

    async def change_lead(self, command: ChangeLead) -> Agent:
        async with self.parts.db.write() as tx:
            if not (made := await _made_by(tx, command.key)):
                new = await replace_lead(tx, self.parts, self.drivers, command)
                made = await views.agent(tx, new)
        # The two must not write the workspace at once.
        past = await self.list_past_agents(ListPastAgents(command.group))
        await self.drivers.settle(agent.id for agent in past if agent.running)
        self.drivers.wake(made.id)
        return made

    async def _add(
        self,
        tx: Transaction,
        command: JoinGroup | ChangeLead,
        role: str | None,
        name: str | None,
        lead: Choice | None = None,
    ) -> str:
        settings, group = self.parts.settings, command.group
        integration, choice = parse_target(command.target)
        if lead:
            choice = lead
        elif row := await tx.one("SELECT id FROM agents WHERE group_id = ?", (group,)):
            # Whoever joins a subtask's group, or takes it over, is held to the same bounds.
            first = (await roster.member(tx, row["id"])).choice or Choice()
            choice = replace(choice, above=first.above, read_only=first.read_only)
        choice = replace(choice, role=role)
        assignment = assign(settings, group, "", integration, choice)
        if role is not None:
            self._require_labels(group, role, assignment.role.runs_on)
        agent = await topology.free_id(tx, self.parts, assignment.integration)
        view = assignment.role_view()
        await tx.run(
            "INSERT INTO agents (id, group_id, position, name, integration, role, choice, made_by,"
            " wanted, activity, since) SELECT ?, ?, coalesce(max(position) + 1, 0), ?, ?, ?, ?, ?,"
            " 'on_demand', 'hibernating', strftime('%s') FROM agents WHERE group_id = ?",
            (
                *(agent, group, name or agent, assignment.integration),
                *(view and views.ROLE.dump_json(view), roster.CHOICE.dump_json(choice)),
                *(command.key, group),
            ),
        )
        await self.parts.journal.append(tx, GroupChanged(group))
        return agent

    def _require_labels(self, group: str, role: str, wanted: Collection[str]) -> None:
        if self.parts.labels is not None and (lacking := set(wanted) - self.parts.labels):
            raise UserError(
                f"The role `{role}` needs a machine with {labels_named(lacking)}, but `{group}`"
                " is on another, and stays there."
            )

    async def _dismiss(self, tx: Transaction, group: str, agent: str) -> None:
        await tx.run("UPDATE agents SET removed = 1 WHERE id = ?", (agent,))
        await roster.want(tx, agent, Wanted.STOPPED)
        await self.parts.ledger.end_all_of(tx, agent, TaskState.CANCELLED)
        await tx.run(
            "UPDATE deliveries SET state = 'dead', detail = 'the agent was removed'"
            f" WHERE agent = ? AND {deliveries.OPEN}",
            (agent,),
        )
        await self.parts.journal.append(tx, GroupChanged(group))
        self.drivers.reconsider_on_commit(tx, agent)


async def open_group(
    tx: Transaction, parts: Parts, drivers: Drivers, command: OpenGroup, lead: Choice | None = None
) -> None:
    """Does nothing if it exists. `lead` takes the place of the target's model and effort."""
    group, above = command.group, command.parent and await roster.group_row(tx, command.parent)
    top = (above["top"] or above["id"]) if above else None
    if not await tx.one(
        "INSERT OR IGNORE INTO groups (id, title, parent, top, disposable, slotless)"
        " VALUES (?, ?, ?, ?, ?, ?) RETURNING 1",
        (group, command.title, command.parent, top, command.disposable, command.slotless),
    ):
        return
    if command.role is None and command.target is None:
        await topology.add_lead(tx, parts, group)
        await parts.journal.append(tx, GroupChanged(group))
    else:
        asked = ChangeLead(group, command.target)
        await Membership(parts, drivers)._add(tx, asked, command.role, None, lead)


async def replace_lead(tx: Transaction, parts: Parts, drivers: Drivers, command: ChangeLead) -> str:
    """Returns the new lead, to be woken once the old one's run has ended."""
    membership = Membership(parts, drivers)
    lead, *_ = await roster.addresses(tx, command.group)
    old = await roster.member(tx, lead["id"])
    if (await roster.group_row(tx, command.group))["declared"]:
        new = old.id
        await standing_lead.move(tx, parts.settings, old, command)
        await parts.journal.append(tx, GroupChanged(command.group))
    else:
        role = command.role or (old.choice.role if old.choice else None)
        new = await membership._add(tx, command, role, None)
        await tx.run("UPDATE agents SET position = 0 WHERE id = ?", (new,))
    await pass_work_on(tx, old.id, new)
    member = await roster.member(tx, new)
    target = member.assignment(parts.settings).target
    await tx.run(
        "UPDATE tasks SET (integration, model, effort) = (?, ?, ?)"
        " WHERE agent = ? AND ended_at IS NULL",
        (target.integration, target.model, target.effort, new),
    )
    await Parking(parts, old.id).end(tx, "Another lead has taken over.")
    if new != old.id:
        await membership._dismiss(tx, command.group, old.id)
    return new


async def add_colleague(tx: Transaction, parts: Parts, drivers: Drivers, like: ChangeLead) -> str:
    """Add the agent that `like` describes, beside the lead."""
    if len(await _changeable(tx, like.group)) >= MAX_AGENTS:
        raise UserError(f"A group takes {MAX_AGENTS} agents. Remove one first.")
    return await Membership(parts, drivers)._add(tx, like, like.role, None)


async def _made_by(tx: Transaction, key: str | None) -> Agent | None:
    row = await tx.one("SELECT * FROM agents WHERE made_by = ?", (key,))
    return views.agent_from(row) if row else None


async def _changeable(tx: Transaction, group: str) -> list[Row]:
    if (await roster.group_row(tx, group))["declared"]:
        raise UserError(f"The agents of `{group}` are set in `config.yaml`. Change them there.")
    return await roster.addresses(tx, group)


async def pass_work_on(tx: Transaction, old: str, new: str) -> None:
    await tx.run(
        "UPDATE tasks SET agent = ?, state = 'queued', cause = NULL,"
        " workspace_note = iif(started_at, coalesce(workspace_note, '') || ?, NULL)"
        " WHERE agent = ? AND ended_at IS NULL",
        (new, _TAKING_OVER, old),
    )
    for delivery, number in await tx.all(
        "SELECT d.id, number FROM deliveries d JOIN messages m ON m.id = message"
        f" WHERE agent = ? AND {deliveries.OPEN}",
        (old,),
    ):
        await tx.run("UPDATE deliveries SET agent = ? WHERE id = ?", (new, delivery))
        await deliveries.requeue(tx, delivery, number, None, misses=0, reminders=0)
