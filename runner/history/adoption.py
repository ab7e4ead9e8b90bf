"""A side group's lead and workspace become its parent's.

No folder moves: a CLI finds its session by the working directory, and what a set-up command builds
holds that path. The two groups exchange the names of their folders instead.
"""

from contextlib import suppress
from dataclasses import dataclass

from crewline.runner.commands import StopGroup
from crewline.runner.errors import UserError
from crewline.runner.events import GroupChanged
from crewline.runner.history import snapshots
from crewline.runner.history.commands import AdoptGroup
from crewline.runner.names import branch_of
from crewline.runner.pool import roster, views
from crewline.runner.pool.agent_commands import AgentCommands
from crewline.runner.pool.drivers import Drivers
from crewline.runner.pool.membership import pass_work_on
from crewline.runner.pool.parts import Parts
from crewline.runner.pool.records import Wanted
from crewline.runner.storage import Row, Transaction
from crewline.runner.tasks import ledger
from crewline.runner.values import Agent
from crewline.runner.workspaces.clone import Clone
from crewline.runner.workspaces.git import GitError


@dataclass(frozen=True)
class Adoption:
    parts: Parts
    drivers: Drivers

    async def adopt_group(self, command: AdoptGroup) -> Agent:
        db = self.parts.db
        side = await roster.group_row(db, command.group)
        if (parent := side["parent"]) is None or (await roster.group_row(db, parent))["declared"]:
            raise UserError(f"`{side['id']}` has no parent whose lead can be replaced.")
        if side["folder"] is None:
            await AgentCommands(self.parts, self.drivers).stop_group(StopGroup(side["id"]))
            await self._rename_branch(side["id"], parent)
            for group in (side["id"], parent):
                await self.parts.snapshots.taken(group)
            async with db.write() as tx:
                await self._exchange(tx, side["id"], parent)
        agents = await roster.addresses(db, parent)
        await self.drivers.settle(row["id"] for row in agents)
        return await views.agent(db, agents[0]["id"])

    async def _rename_branch(self, side: str, parent: str) -> None:
        worksites = self.parts.launcher.worksites
        checkout, _ = await roster.workspace_of(self.parts.db, side)
        if checkout is None or not (path := worksites.workspaces.path(side)).is_dir():
            raise UserError(f"`{side}` has no clone, or it was freed.")
        mirror = worksites.workspaces.mirror(checkout.repository).path
        clone = Clone(path, branch_of(parent), mirror, worksites.sandbox)
        try:
            await clone.git("checkout", "-q", "-B", clone.branch)
        except GitError as error:
            raise UserError(f"The workspace could not be put on {clone.branch}: {error}") from None
        with suppress(GitError):  # It is gone already, or has commits of its own.
            await clone.git("branch", "-d", branch_of(side))

    async def _exchange(self, tx: Transaction, side: str, parent: str) -> None:
        if await ledger.open_tasks(tx, parent):
            raise UserError("An agent here is still at work. Wait for it, or cancel its task.")
        old, *others = await roster.addresses(tx, parent)
        new, *_ = await roster.addresses(tx, side)
        rows = await roster.group_row(tx, side), await roster.group_row(tx, parent)
        await self._give(tx, parent, new["id"], rows[0])
        await self._give(tx, side, old["id"], rows[1])
        await pass_work_on(tx, old["id"], new["id"])
        await roster.want(tx, old["id"], Wanted.STOPPED)
        await roster.want(tx, new["id"], Wanted.ON_DEMAND)
        for agent in (old, *others):  # Their runs have the other folder mounted.
            await roster.retire_run(tx, agent["id"])
            self.drivers.reconsider_on_commit(tx, agent["id"])

    async def _give(self, tx: Transaction, group: str, lead: str, source: Row) -> None:
        folder = source["folder"] or source["id"]
        await tx.run("UPDATE agents SET group_id = ?, position = 0 WHERE id = ?", (group, lead))
        await tx.run(
            "UPDATE groups SET folder = ?, checkout = ?, checkout_instructions = ? WHERE id = ?",
            (folder, source["checkout"], source["checkout_instructions"], group),
        )
        await snapshots.forget_all(tx, group)
        await self.parts.journal.append(tx, GroupChanged(group))
        tx.on_commit(
            lambda: self.parts.launcher.worksites.workspaces.folders.update({group: folder})
        )
        tx.on_commit(lambda: self.parts.snapshots.begin(group))
