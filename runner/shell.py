"""A shell that sees what an agent sees, apart from its home and its login."""

import shutil
import tempfile
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager
from dataclasses import replace
from pathlib import Path

from crewline.runner.errors import NotFound
from crewline.runner.network import grants
from crewline.runner.network.visitors import Visitor
from crewline.runner.places import Places
from crewline.runner.pool import channels, roster
from crewline.runner.pool.parts import AttachedHost
from crewline.runner.pool.worksites import Site, Worksites
from crewline.runner.sandbox import Launch
from crewline.runner.service import sandbox_for
from crewline.runner.settings import RunnerSettings
from crewline.runner.storage import Database
from crewline.runner.workspaces import Workspaces


@asynccontextmanager
async def shell(
    settings: RunnerSettings, places: Places, name: str | None
) -> AsyncIterator[Launch]:
    """In the workspace of an agent, or of a group's lead, or else in a scratch folder."""
    sandbox = sandbox_for(settings, places)
    workspaces = Workspaces(places, sandbox, AttachedHost().remote, lambda: settings)
    worksites, guard = Worksites(places, workspaces, sandbox), workspaces.repositories.guard
    if places.database.exists():
        async with Database.open(places.database) as db:
            if not grants.SCHEMA.is_due(await db.applied()):  # Only the service migrates.
                await guard.grants.load(db)
    with ExitStack() as opened:
        scratch = Path(opened.enter_context(tempfile.TemporaryDirectory(dir=places.runtime)))
        sockets, site = scratch / "sockets", Site(scratch / "work")
        sockets.mkdir()
        site.folder.mkdir()
        if name is not None:
            site = await _site_of(settings, worksites, name)
        await channels.open_proxy(sockets, guard.gate(Visitor("shell")), opened)
        confinement = replace(site.confinement({}, writable=True), sockets=sockets)
        yield sandbox.launch(["bash" if shutil.which("bash") else "sh"], confinement)


async def _site_of(settings: RunnerSettings, worksites: Worksites, name: str) -> Site:
    missing = NotFound(f"`{name}` has no workspace yet. See `crewline status`.")
    if not worksites.places.database.exists():
        raise missing
    async with Database.open(worksites.places.database) as db:
        is_group = name in await roster.group_ids(db, sides=True)
        agent = (
            (await roster.addresses(db, name))[0]["id"] if is_group else await roster.find(db, name)
        )
        member = await roster.member(db, agent)
        checkout, _ = await roster.workspace_of(db, member.group)
    assignment = member.assignment(settings)
    if assignment.folder is None and not worksites.workspaces.path(member.group).is_dir():
        raise missing
    return await worksites.site(member, assignment, checkout)
