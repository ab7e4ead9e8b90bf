"""Works out all that a run needs, before anything is started."""

import hashlib
import os
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import urlsplit

from crewline.runner import profiles
from crewline.runner.assignments import Assignment
from crewline.runner.errors import UserError
from crewline.runner.instructions import compose, read_instruction_in
from crewline.runner.integrations.base import LaunchSpec, ModelChoice, Plan
from crewline.runner.integrations.routes import Route, Router
from crewline.runner.logins import Account
from crewline.runner.places import Places
from crewline.runner.pool.folders import Folders
from crewline.runner.pool.records import Session
from crewline.runner.pool.worksites import Site
from crewline.runner.sandbox import PYTHON
from crewline.runner.settings import RunnerSettings
from crewline.runner.skills import skill_text


@dataclass(frozen=True)
class Blueprint:
    account: Account
    assignment: Assignment
    site: Site
    spec: LaunchSpec
    plan: Plan
    prompt_digest: str
    routes: tuple[Route, ...]

    @property
    def endpoints(self) -> tuple[str, ...]:
        """Those that the CLI reaches by itself."""
        routed = {f"127.0.0.1:{route.port}" for route in self.routes}
        return tuple(url for url in self.plan.endpoints if urlsplit(url).netloc not in routed)


def own_instructions(
    settings: RunnerSettings, places: Places, group: str, agent: str, assignment: Assignment
) -> str:
    """The built-in text, then the user's: profile, global, group, role, agent."""
    built_in = [skill_text("worker", places.texts)]
    if group in settings.groups or assignment.joined:
        built_in.append(skill_text("teamwork", places.texts))
    if assignment.is_subtask:
        built_in.append(skill_text("subtask", places.texts))
    profile = Account.of(settings, places, assignment.integration, agent).profile
    if (profile / profiles.INSTRUCTIONS).exists():
        built_in.append(read_instruction_in(profile, profiles.INSTRUCTIONS))
    role = f" Your role is `{assignment.role_id}`." if assignment.role_id else ""
    identity = f"You are the agent `{agent}` in the group `{group}`.{role}"
    built_in.append(f"{identity} {assignment.role.description}".strip())
    return compose(places, built_in, assignment.instructions)


def prompt_digest(instructions: str, assignment: Assignment) -> str:
    """Differs if a running agent would have to stop in order to take the new settings."""
    role = assignment.role
    fixed = (
        *(instructions, assignment.integration, assignment.model, assignment.effort),
        *(assignment.folder, assignment.own_workspace),
        *(role.policy.workspace, role.policy.prompts, role.read, role.write, role.devices),
    )
    return hashlib.sha256(repr(fixed).encode()).hexdigest()


async def launch_spec(
    account: Account,
    assignment: Assignment,
    site: Site,
    folders: Folders,
    session: Session,
    *,
    instructions: str,
    sandboxed: bool,
    mcp_url: str,
    cache: Path,
) -> LaunchSpec:
    policy, settings = assignment.role.policy, account.settings
    workdir = site.folder / (settings.folder or "")
    if not workdir.is_dir() or not workdir.resolve().is_relative_to(site.folder.resolve()):
        raise UserError(f"The workspace has no folder `{settings.folder}` to work in.")
    login = account.shared_login()
    return LaunchSpec(
        command=account.command,
        workdir=workdir,
        home=folders.home,
        env=await account.environment(),
        instructions=instructions,
        session=session.id,
        resume=session.prompted,
        hook=(str(PYTHON), "-IS", str(folders.kit / "hook.py")),
        sandboxed=sandboxed,
        prompts=policy.prompts or ("none" if sandboxed else "ask"),
        read_only=policy.workspace == "read",
        model=assignment.model,
        effort=assignment.effort,
        fallback=tuple(ModelChoice(each.model, each.effort) for each in settings.fallback),
        mcp_url=mcp_url,
        profile=profiles.read_settings(account.profile, account.kind),
        cache=cache,
        inbox=folders.inbox,
        logins=tuple(account.login.accepted()),
        login_folder=login and login.parent,
    )


def without_credentials(account: Account, spec: LaunchSpec) -> tuple[LaunchSpec, list[Route]]:
    router = Router(spec.env, os.environ)
    profile = account.kind.route(spec, router)
    return replace(spec, env=router.finished_env(), profile=profile), router.routes
