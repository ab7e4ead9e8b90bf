"""Makes a subtask: a disposable side group, a parcel of its parent's work, and one task."""

import hashlib
import secrets
from dataclasses import dataclass, replace
from itertools import count

from crewline.runner import trail
from crewline.runner.assignments import Choice, assign, parse_target
from crewline.runner.commands import OpenGroup, SubmitTask
from crewline.runner.errors import NotFound, UserError
from crewline.runner.logins import Account
from crewline.runner.messages.envelope import check_text, one_line
from crewline.runner.pool import roster
from crewline.runner.pool.drivers import Drivers
from crewline.runner.pool.membership import open_group
from crewline.runner.pool.parts import Parts
from crewline.runner.pool.sites import site_of
from crewline.runner.storage import Reader, Row, Transaction
from crewline.runner.subtasks import parcels, rights, table
from crewline.runner.subtasks.commands import CreateSubtask
from crewline.runner.subtasks.in_hand import task_in_hand
from crewline.runner.subtasks.parcels import Parcel
from crewline.runner.subtasks.values import Subtask
from crewline.runner.tasks import admission
from crewline.runner.values import Checkout
from crewline.runner.workspaces.git import GitError

MAX_KEY_CHARACTERS = 200


@dataclass(frozen=True)
class _Child:
    request: SubmitTask
    """But for its group and its key."""
    lead: Choice
    target: str
    isolated: bool


@dataclass(frozen=True)
class Creation:
    parts: Parts
    drivers: Drivers

    async def create_subtask(self, command: CreateSubtask) -> Subtask:
        parts, worksites = self.parts, self.parts.launcher.worksites
        parent = await self._parent(command)
        if made := await self._admissible(parts.db, command, parent):
            return made
        child = await self._child(command, parent)
        draft = parts.launcher.places.workspaces / parcels.DRAFTS / secrets.token_hex(8)
        try:
            start = shared = None
            if not (command.checkout or command.isolated):
                start, shared = await self._pack(Parcel(worksites.sandbox, draft), command, parent)
            async with parts.db.write() as tx:
                if made := await self._admissible(tx, command, parent):
                    return made
                row = await self._admit(tx, command, parent, child, (start, shared))
                if start:
                    draft.rename(parcels.waiting_at(worksites.workspaces.path(row["group_id"])))
                return table.subtask_from(row)
        finally:
            await parcels.throw_away(draft)

    async def _parent(self, command: CreateSubtask) -> Row:
        task = command.parent
        if task is None and command.agent:
            task = await task_in_hand(self.parts, self.drivers, command.agent)
        if row := await self.parts.db.one("SELECT * FROM tasks WHERE id = ?", (task,)):
            return row
        raise NotFound(f"There is no task {task}.")

    async def _admissible(self, db: Reader, command: CreateSubtask, parent: Row) -> Subtask | None:
        """Answers with the subtask, if this is a repeat. Refuses one that is past a limit."""
        key, digest, limits = _key(command, parent), _digest(command), self.parts.settings.limits
        for row in await table.children(db, parent["id"]):
            # An agent calls again if the service died before it could answer.
            if row["key"] == key or (digest and row["digest"] == digest and not row["ended_at"]):
                return table.subtask_from(row)
        if await db.one("SELECT 1 FROM tasks WHERE id = ? AND ended_at", (parent["id"],)):
            raise UserError(f"Task {parent['id']} has ended, so it can have no more subtasks.")
        if len(await table.ancestors(db, parent["id"])) >= limits.subtask_depth:
            raise UserError(
                f"Subtasks go {limits.subtask_depth} deep (`limits.subtask_depth`)."
                " Do this part yourself."
            )
        if await _tree_size(db, parent) >= limits.subtasks:
            raise UserError(
                f"A request takes {limits.subtasks} subtasks in all (`limits.subtasks`)."
                " Do the rest yourself."
            )
        return None

    async def _child(self, command: CreateSubtask, parent: Row) -> _Child:
        parts, settings = self.parts, self.parts.settings
        check_text(command.title)
        check_text(command.key or "key")
        if len(command.key or "") > MAX_KEY_CHARACTERS:
            raise UserError(f"A subtask's key has up to {MAX_KEY_CHARACTERS} characters.")
        member = await roster.member(parts.db, parent["agent"])
        own, bounds = member.assignment(settings), member.choice or Choice()
        integration, lead = parse_target(command.target)
        lead = replace(
            lead,
            role=command.role or own.role_id,
            above=(*bounds.above, own.role_id),
            read_only=bounds.read_only or bool(parent["is_plan"]),
        )
        role = assign(settings, "", "", integration, lead).role
        is_like_parent = lead.role == own.role_id
        if integration is None and (is_like_parent or not role.integration):
            integration = member.integration
            if is_like_parent:
                lead = replace(lead, model=parent["model"], effort=parent["effort"])
        integration = assign(settings, "", "", integration, lead).integration
        self._check_integration(integration, member.integration, by_agent=bool(command.agent))
        above = await parts.db.one("SELECT isolated FROM subtasks WHERE id = ?", (parent["id"],))
        parents, _ = await roster.workspace_of(parts.db, member.group)
        if parents and parts.launcher.worksites.workspaces.record(member.group).untrusted:
            parents = replace(parents, trusted=False)  # Whatever its last task has checked out.
        request = SubmitTask(
            *("", command.text, member.id, command.title),
            checkout=_checkout(command, parents),
            documents=command.documents,
            owner=None if command.agent else parent["owner"],
            data=command.data,
        )
        admission.check(request)
        return _Child(request, lead, integration, command.isolated or bool(above and above[0]))

    def _check_integration(self, name: str, parents: str, *, by_agent: bool) -> None:
        settings = self.parts.settings
        account = Account.of(settings, self.parts.launcher.places, name, "new")
        if not account.kind.has_hooks:
            raise UserError(f"`{name}` is a plain command, which gives no result.")
        if not account.program():
            raise UserError(f"`{name}` is not installed on this machine.")
        if not account.logged_in():
            why = "has a login for each agent" if account.per_agent else "is not logged in"
            raise UserError(f"`{name}` {why}, so a new agent cannot use it.")
        if name == parents or not by_agent or account.settings.for_subtasks:
            return
        setting = f"`integrations.{name}.for_subtasks`"
        if account.settings.for_subtasks is False:
            raise UserError(f"`{name}` takes no subtasks ({setting}).")
        login = account.kind.credentials
        if more := rights.extras(account.settings, settings.integration(parents), login):
            raise UserError(
                f"`{name}` has {', '.join(f'`{each}`' for each in more)}, which you have not."
                f" The operator can allow it with {setting}."
            )

    async def _pack(self, parcel: Parcel, command: CreateSubtask, parent: Row) -> tuple[str, str]:
        checkout, _ = await roster.workspace_of(self.parts.db, parent["group_id"])
        site = (await site_of(self.parts, parent["agent"])).confinement({}, writable=False)
        try:
            mirrored = bool(checkout and not checkout.export)
            return await parcel.pack_for_child(site, command.start, mirrored=mirrored)
        except GitError as error:
            raise UserError(f"Your workspace could not be copied: {error}") from None

    async def _admit(
        self,
        tx: Transaction,
        command: CreateSubtask,
        parent: Row,
        child: _Child,
        commits: tuple[str | None, str | None],
    ) -> Row:
        group = await self._free_name(tx, parent)
        opening = OpenGroup(
            *(group, one_line(command.title), child.lead.role, child.target, parent["group_id"]),
            disposable=True,
        )
        await open_group(tx, self.parts, self.drivers, opening, child.lead)
        key = _key(command, parent) or _under(parent, f"subtask:{group}")
        request = replace(child.request, group=group, key=key)
        task = await admission.admit(tx, self.parts, self.drivers, request, parent["id"])
        await tx.run(
            "INSERT INTO subtasks (id, role, isolated, digest, start, shared)"
            " VALUES (?, ?, ?, ?, ?, ?)",
            (task.id, child.lead.role, child.isolated, _digest(command), *commits),
        )
        return await table.row_of(tx, task.id)

    async def _free_name(self, tx: Transaction, parent: Row) -> str:
        workspaces = self.parts.launcher.worksites.workspaces
        numbers = count(await _tree_size(tx, parent) + 1)
        while True:
            name = f"sub_{parent['root'] or parent['id']}_{next(numbers)}"
            taken = await tx.one("SELECT 1 FROM groups WHERE id = ?", (name,))
            # A parcel is left over if the service died just before a commit.
            if not (taken or parcels.waiting_at(workspaces.path(name)).exists()):
                return name


def _checkout(command: CreateSubtask, parents: Checkout | None) -> Checkout | None:
    if not (checkout := command.checkout or parents):
        return None
    trusted = checkout.trusted and (parents is None or parents.trusted)
    return replace(checkout, trusted=trusted, export=checkout.export or command.isolated)


def _key(command: CreateSubtask, parent: Row) -> str | None:
    return _under(parent, f"subtask:{parent['id']}:{command.key}") if command.key else None


def _under(parent: Row, key: str) -> str:
    return trail.within(trail.trace_of(parent["id"], parent["key"]), key)


def _digest(command: CreateSubtask) -> str | None:
    return None if command.key else hashlib.sha256(ascii(command).encode()).hexdigest()


async def _tree_size(db: Reader, member: Row) -> int:
    root = member["root"] or member["id"]
    [[size]] = await db.all("SELECT count(*) FROM tasks WHERE root = ?", (root,))
    return int(size)
