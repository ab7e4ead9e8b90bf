"""Sets a run up on disk and starts it in a pane."""

import asyncio
import json
import shutil
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path

from pydantic import TypeAdapter

from crewline.runner import profiles
from crewline.runner.assignments import Target
from crewline.runner.errors import UserError
from crewline.runner.files import replace_file
from crewline.runner.integrations import KINDS, forms, hook
from crewline.runner.integrations.base import TOKEN_VARIABLE
from crewline.runner.integrations.routes import Route, model_address
from crewline.runner.logins import Account
from crewline.runner.mcp import Gateway, mcp_url
from crewline.runner.network.visitors import Visitor
from crewline.runner.places import Places
from crewline.runner.pool import blueprints, channels
from crewline.runner.pool.blueprints import Blueprint
from crewline.runner.pool.caches import Caches
from crewline.runner.pool.folders import Folders, spool_name
from crewline.runner.pool.records import Member, Run, Session
from crewline.runner.pool.worksites import Worksites
from crewline.runner.sandbox import Confinement, Sandbox
from crewline.runner.sandbox.confinement import named_paths
from crewline.runner.settings import RunnerSettings
from crewline.runner.shared_login import SharedLogin
from crewline.runner.skills import loadable_skills
from crewline.runner.terminals.panes import Panes
from crewline.runner.values import Caller, Checkout

# The agent may have left links in its home, so this runs inside the sandbox.
_SEED_HOME = 'seed=$1; shift; rm -rf -- "$@" && cp -RPf "$seed"/. .'
_ROUTES = TypeAdapter(tuple[Route, ...])


class Launcher:
    def __init__(
        self, places: Places, sandbox: Sandbox, worksites: Worksites, panes: Panes, gateway: Gateway
    ) -> None:
        self.places = places
        self.worksites = worksites
        self.guard = worksites.workspaces.repositories.guard
        self.logins: dict[str, SharedLogin] = {}
        """For each running agent that can write one."""
        self._sandbox = sandbox
        self._panes = panes
        self._gateway = gateway
        self._caches = Caches(places.state / "caches")
        self._credentials: set[str] = set()
        self._tokens: dict[int, str] = {}

    def folders(self, agent: str) -> Folders:
        return Folders(self.places.agents / agent)

    def channels(self, run: Run) -> Path:
        return self.places.runtime / "runs" / str(run.id)

    def secrets(self) -> set[str]:
        """What runs have been given. A run's own token opens nothing once the run has ended."""
        return {*self._credentials, *self._tokens.values()}

    async def blueprint(
        self,
        settings: RunnerSettings,
        member: Member,
        account: Account,
        session: Session,
        workspace: tuple[Checkout | None, str],
        planning: bool = False,
        target: Target | None = None,
    ) -> Blueprint:
        checkout, checkout_instructions = workspace
        assignment = member.assignment(settings)
        own = blueprints.own_instructions(
            settings, self.places, member.group, member.id, assignment
        )
        digest = blueprints.prompt_digest(own, assignment)
        if target:
            assignment = replace(assignment, **vars(target))
        site = await self.worksites.site(member, assignment, checkout)
        folders, sandboxed = self.folders(member.id), self._sandbox.enabled
        spec = await blueprints.launch_spec(
            *(account, assignment, site, folders, session),
            instructions=f"{own}\n\n{checkout_instructions or site.instructions}".strip(),
            sandboxed=sandboxed,
            mcp_url=mcp_url(await self._gateway.listen(), sandboxed=sandboxed),
            cache=await self._caches.ready(account, self._sandbox) or folders.kit,
        )
        spec = replace(
            spec,
            read_only=spec.read_only or planning,
            outsiders_code=self.worksites.workspaces.record(member.group).untrusted,
        )
        routes: list[Route] = []
        if sandboxed and settings.network.add_credentials:
            spec, routes = blueprints.without_credentials(account, spec)
        plan = account.kind.plan(spec)
        blueprint = Blueprint(account, assignment, site, spec, plan, digest, tuple(routes))
        # Refuses a bad URL before there is a run.
        channels.relayed_ports(blueprint.endpoints, routes)
        return blueprint

    async def connect(
        self, agent: str, run: Run, on_ring: Callable[[], None], new: Blueprint | None = None
    ) -> ExitStack:
        """Open the run's channels, for a `new` run or one that outlived the service."""
        kind, stored = KINDS[run.session.kind], self.folders(agent).routes
        routes = new.routes if new else ()
        if not new and stored.exists():
            routes = _ROUTES.validate_json(stored.read_bytes())
        visitor = Visitor(
            "agent",
            agent=agent,
            listens=kind.has_hooks,
            endpoints=tuple(map(model_address, run.endpoints)),
            hosts=run.hosts,
            quiet=kind.quiet_hosts,
            quiet_once=kind.start_hosts if new else (),
        )
        folder = self.channels(run)
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with suppress(FileNotFoundError):
            self._credentials.update(json.loads(self.folders(agent).secrets.read_text()))
        with ExitStack() as opened:
            channels.open_bell(folder, on_ring, opened)
            mcp_port = await self._gateway.listen()
            if self._sandbox.enabled:
                await channels.open_proxy(folder, self.guard.gate(visitor), opened, mcp_port)
                await channels.open_models(folder, run.endpoints, routes, opened)
            if run.login:
                self.logins[agent] = SharedLogin(Path(run.login), kind)
                opened.callback(self.logins.pop, agent, None)
            return opened.pop_all()

    async def start(self, member: Member, run: Run, blueprint: Blueprint) -> None:
        spec, plan, account = blueprint.spec, blueprint.plan, blueprint.account
        folders, sockets = self.folders(member.id), self.channels(run)
        caller = Caller(member.group, member.id, run.id, run.generation)
        env = {
            **spec.env,
            **plan.env,
            TOKEN_VARIABLE: self._gateway.capability(caller),
            "CREWLINE_MCP_URL": spec.mcp_url or "",
            "CREWLINE_INSTRUCTIONS": str(folders.kit / "instructions.md"),
            "CREWLINE_SPOOL": str(folders.spool / spool_name(run.id)),
            "CREWLINE_BELL": str(sockets / channels.BELL),
        }
        # Not one that was stored since the blueprint, which has been cleared without it.
        login = account.login.file if spec.login_folder else None
        withheld = (each for route in blueprint.routes for each in route.credentials.values())
        secrets = sorted(account.secrets(dict(spec.env), withheld))
        await asyncio.to_thread(_lay_out, folders, blueprint, login, secrets)
        await asyncio.to_thread(_add_skills, folders, blueprint, self.places.texts)
        self._credentials.update(secrets)
        self._tokens[run.id] = env[TOKEN_VARIABLE]
        confinement = _confinement(blueprint, folders, sockets, login, env)
        launch = self._sandbox.launch(plan.argv, replace(confinement, name=member.id))
        if any(folders.seed.iterdir()):
            await self._seed_home(folders, account)
        script = launch.script(guarded=self._sandbox.enabled)
        replace_file(folders.script, f'/bin/rm -f -- "$0"\n{script}')
        await self._panes.open(member.id, folders.script)
        if account.kind.has_hooks:
            self._gateway.warm()

    def clear(self, run: Run) -> None:
        self._tokens.pop(run.id, None)
        shutil.rmtree(self.channels(run), ignore_errors=True)

    async def _seed_home(self, folders: Folders, account: Account) -> None:
        kind = account.kind
        stale = filter(None, (kind.skills_folder, kind.login_file, *kind.settings_files))
        copy = ("/bin/sh", "-c", _SEED_HOME, "sh", str(folders.seed), *stale)
        copied = await self._sandbox.run(copy, Confinement(folders.home, read=(folders.kit,)))
        if copied.returncode:
            raise UserError(copied.stderr.decode(errors="replace").strip())


def _confinement(
    blueprint: Blueprint, folders: Folders, sockets: Path, login: Path | None, env: dict[str, str]
) -> Confinement:
    spec, plan, site, role = (
        blueprint.spec,
        blueprint.plan,
        blueprint.site,
        blueprint.assignment.role,
    )
    read = named_paths([*blueprint.account.settings.read, *role.read])
    at_site = site.confinement(env, writable=not spec.read_only)
    return replace(
        at_site,
        start_in=plan.start_in or spec.workdir,
        home=spec.home,
        write=(
            folders.spool,
            *at_site.write,
            *named_paths(role.write),
            *([login.parent] if login else []),
        ),
        read=(folders.kit, folders.inbox, spec.cache, *at_site.read, *read),
        masked=plan.masked,
        devices=named_paths(role.devices),
        sockets=sockets,
        ports=channels.relayed_ports(blueprint.endpoints, blueprint.routes),
    )


def job_confinement(blueprint: Blueprint, folders: Folders, env: dict[str, str]) -> Confinement:
    """The agent's, without its login, its own folders, its sockets or its model."""
    agents = _confinement(blueprint, folders, folders.root, None, env)

    def shared(paths: tuple[Path, ...]) -> tuple[Path, ...]:
        return tuple(path for path in paths if not path.is_relative_to(folders.root))

    return replace(
        agents,
        start_in=blueprint.spec.workdir,
        home=folders.job_home,
        write=shared(agents.write),
        read=shared(agents.read),
        sockets=None,
        ports={},
    )


def _add_skills(folders: Folders, blueprint: Blueprint, home: Path) -> None:
    """A skill of the same name in the profile stays."""
    if folder := blueprint.account.kind.skills_folder:
        for name, text in loadable_skills(blueprint.spec.instructions, home).items():
            if not (skill := folders.seed / folder / name).exists():
                profiles.made_room_for(skill / "SKILL.md").write_text(text, encoding="utf-8")


def _lay_out(
    folders: Folders, blueprint: Blueprint, login: Path | None, secrets: list[str]
) -> None:
    plan, account = blueprint.plan, blueprint.account
    shutil.rmtree(folders.run, ignore_errors=True)
    for folder in (folders.home, folders.inbox, folders.spool, folders.seed):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    for module in (hook, forms):
        shutil.copy(str(module.__file__), folders.kit)
    (folders.kit / "instructions.md").write_text(blueprint.spec.instructions, encoding="utf-8")
    if secrets:
        replace_file(folders.secrets, json.dumps(secrets))
    if blueprint.routes:
        replace_file(folders.routes, _ROUTES.dump_json(blueprint.routes))
    profiles.write_seed(folders.seed, account.profile, blueprint.spec.profile, plan)
    if plan.start_in:
        (folders.seed / plan.start_in.relative_to(folders.home)).mkdir(parents=True, exist_ok=True)
    if login and account.kind.login_file:
        profiles.made_room_for(folders.seed / account.kind.login_file).symlink_to(login)
