"""Sets a run up on disk and starts it in a pane."""

import asyncio
import shutil
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from crewline.runner.errors import UserError
from crewline.runner.files import replace_file
from crewline.runner.integrations import hook
from crewline.runner.integrations.base import LaunchSpec, Plan
from crewline.runner.logins import Logins
from crewline.runner.places import Places
from crewline.runner.pool import channels
from crewline.runner.pool.folders import Folders, spool_name
from crewline.runner.pool.records import Member, Run, Session
from crewline.runner.sandbox import PYTHON, Confinement, Sandbox
from crewline.runner.skills import skill_text
from crewline.runner.terminals.panes import Panes
from crewline.runner.values import Checkout
from crewline.runner.workspaces import Workspaces


@dataclass(frozen=True)
class Blueprint:
    spec: LaunchSpec
    plan: Plan
    read: tuple[Path, ...]


@dataclass(frozen=True)
class Launcher:
    places: Places
    logins: Logins
    sandbox: Sandbox
    workspaces: Workspaces
    panes: Panes

    def folders(self, agent: str) -> Folders:
        return Folders(self.places.agents / agent)

    def blueprint(
        self, member: Member, session: Session, checkout: Checkout | None, instructions: str
    ) -> Blueprint:
        name, folders = member.integration, self.folders(member.id)
        settings = self.logins.settings(name)
        spec = LaunchSpec(
            command=self.logins.command(name),
            workdir=self.workspaces.path(member.group),
            home=folders.home,
            env=self.logins.environment(name),
            instructions=f"{skill_text('worker', self.places.home)}\n\n{instructions}".strip(),
            session=session.id,
            resume=session.prompted,
            hook=(str(PYTHON), "-IS", str(folders.kit / "hook.py")),
            sandboxed=self.sandbox.enabled,
            prompts="none" if self.sandbox.enabled else "ask",
            model=settings.model,
            effort=settings.effort,
        )
        borrowed = self.workspaces.borrowed(checkout) if checkout else ()
        read = (*borrowed, *(Path(folder).expanduser() for folder in settings.read))
        plan = self.logins.kind(name).plan(spec)
        channels.relayed_ports(plan.endpoints)  # Refuses a bad URL before there is a run.
        return Blueprint(spec, plan, read)

    async def connect(self, run: Run, on_ring: Callable[[], None]) -> ExitStack:
        """Open the run's channels, for a new run or one that outlived the service."""
        folder = self._channels(run)
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with ExitStack() as opened:
            channels.open_bell(folder, on_ring, opened)
            if self.sandbox.enabled:
                await channels.open_network(folder, run.endpoints, opened)
            return opened.pop_all()

    async def start(self, agent: str, run: Run, blueprint: Blueprint) -> None:
        spec, plan, folders = blueprint.spec, blueprint.plan, self.folders(agent)
        await asyncio.to_thread(_lay_out, folders, plan)
        sockets = self._channels(run)
        hooks = {
            "CREWLINE_SPOOL": str(folders.spool / spool_name(run.id)),
            "CREWLINE_BELL": str(sockets / channels.BELL),
        }
        confinement = Confinement(
            workdir=spec.workdir,
            home=spec.home,
            write=(folders.spool,),
            read=(folders.kit, *blueprint.read),
            env={**plan.env, **spec.env, **hooks},
            sockets=sockets,
            ports=channels.relayed_ports(run.endpoints),
        )
        launch = self.sandbox.launch(plan.argv, confinement)
        if plan.files:
            await self._seed_home(folders)
        replace_file(folders.script, f'/bin/rm -f -- "$0"\n{launch.script()}')
        await self.panes.open(agent, folders.script)

    def clear(self, run: Run) -> None:
        shutil.rmtree(self._channels(run), ignore_errors=True)

    async def _seed_home(self, folders: Folders) -> None:
        # The agent may have left links in its home, so the copying happens inside the sandbox.
        copy = ("/bin/cp", "-Rf", f"{folders.seed}/.", str(folders.home))
        copied = await self.sandbox.run(copy, Confinement(folders.home, read=(folders.kit,)))
        if copied.returncode:
            raise UserError(copied.stderr.decode(errors="replace").strip())

    def _channels(self, run: Run) -> Path:
        return self.places.runtime / "runs" / str(run.id)


def _lay_out(folders: Folders, plan: Plan) -> None:
    shutil.rmtree(folders.run, ignore_errors=True)
    for folder in (folders.home, folders.spool, folders.seed):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    shutil.copy(hook.__file__, folders.kit / "hook.py")
    for name, content in plan.files.items():
        file = folders.seed / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(content, encoding="utf-8")
