"""Keeps an outsider's code from credentials, and from what was read in a trusted workspace.

That code runs with the agent's environment and home in reach, and the home holds the session's
transcript.
"""

import re
import time
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import Any

from crewline.runner import profiles
from crewline.runner.errors import UserError
from crewline.runner.integrations.base import LaunchSpec
from crewline.runner.integrations.routes import Route
from crewline.runner.logins import Account
from crewline.runner.pool import roster
from crewline.runner.pool.blueprints import Blueprint, without_credentials
from crewline.runner.pool.folders import Folders
from crewline.runner.pool.parts import Parts
from crewline.runner.settings import CommandOutput, RunnerSettings
from crewline.runner.workspaces.record import Record

_CREDENTIAL_NAME = re.compile(
    r"(KEY|TOKEN|SECRET|PASSWORD|CREDENTIALS|AUTHORIZATION|HEADERS)$", re.IGNORECASE
)
_SHORTEST_CREDENTIAL = 16
_NAMES_A_VARIABLE = re.compile(r"\$|\{env:|^[A-Z0-9]+(_[A-Z0-9]+)+$")


def refusal(blueprint: Blueprint) -> str | None:
    """Why this run may not start. Every run passes here, however it came by an outsider's code."""
    spec, account = blueprint.spec, blueprint.account
    if not spec.outsiders_code or spec.read_only or account.settings.expose_to_outsiders:
        return None
    if not (inside := list(_credentials_inside(account, spec, blueprint.routes))):
        return None
    return (
        f"An outsider's code could read what `{account.integration}` has in its sandbox:"
        f" {', '.join(inside)}. Use an integration whose key stays outside, or a role that only"
        f" reads, or set `integrations.{account.integration}.expose_to_outsiders`."
    )


def would_be_refused(settings: RunnerSettings, account: Account) -> bool:
    """For an agent that may write an outsider's code, before there is a blueprint."""
    login = account.shared_login()
    spec = LaunchSpec(
        *(account.command, Path(), Path(), account.likely_environment(), "", "", False, ()),
        sandboxed=True,
        prompts="none",
        profile=profiles.read_settings(account.profile, account.kind),
        login_folder=login and login.parent,
    )
    routes: list[Route] = []
    if settings.network.add_credentials:
        spec, routes = without_credentials(account, spec)
    is_exposed = any(_credentials_inside(account, spec, routes))
    return is_exposed and not account.settings.expose_to_outsiders


def _credentials_inside(
    account: Account, spec: LaunchSpec, routes: Iterable[Route]
) -> Iterator[str]:
    stand_ins = {given for route in routes for given in route.credentials}

    def is_real(value: str) -> bool:
        return len(value) >= _SHORTEST_CREDENTIAL and value not in stand_ins

    if spec.login_folder:
        yield "its login file"
    for name, value in spec.env.items():
        is_fetched = isinstance(account.settings.env.get(name), CommandOutput)
        is_login = name in account.kind.credentials
        if (is_fetched or is_login or _CREDENTIAL_NAME.search(name)) and is_real(value):
            yield f"`{name}`"
    for file, settings in spec.profile.items():
        for name, value in _texts_in(settings):
            is_named = _CREDENTIAL_NAME.search(name)
            if is_named and is_real(value) and not _NAMES_A_VARIABLE.search(value):
                yield f"`{name}` in the profile's `{file}`"


def _texts_in(settings: Any, name: str = "") -> Iterator[tuple[str, str]]:
    if isinstance(settings, str):
        yield name, settings
    elif isinstance(settings, dict):
        for key, value in settings.items():
            yield from _texts_in(value, key)


async def end_earlier_runs(parts: Parts, group: str) -> None:
    """Those from before the outsider's code were started with no regard to it."""
    async with parts.db.write() as tx:  # So it comes after a run that is just being begun.
        try:
            agents = await roster.addresses(tx, group)
        except UserError:  # No such group, or no agents in it, so no runs either.
            return
        earlier = [
            agent
            for row in agents
            for agent, run in (await roster.live_runs(tx, row["id"])).items()
            if not run.outsiders_code
        ]
    await cut_off(parts, earlier)


async def cut_off(parts: Parts, agents: Collection[str]) -> None:
    """End their runs now, also in a turn. Their work goes on in the next."""
    for agent in agents:
        await parts.panes.end(agent)
        async with parts.db.write() as tx:
            await roster.retire_run(tx, agent)
        parts.wake(agent)


async def take_stock(parts: Parts, group: str, workspace: Record) -> None:
    """After it has been prepared, for the agents that were launched before."""
    if not (workspace.privileged or workspace.untrusted):
        return
    for row in await roster.addresses(parts.db, group):
        folders = parts.launcher.folders(row["id"])
        if workspace.privileged:
            note(folders)
        elif folders.exposed.exists():
            async with parts.db.write() as tx:
                await roster.retire_run(tx, row["id"])


def note(folders: Folders) -> None:
    """Its workspace has copied files or the shared cache."""
    folders.root.mkdir(mode=0o700, parents=True, exist_ok=True)
    folders.exposed.touch()


def set_aside(folders: Folders) -> None:
    """All that it has written or been handed goes where no sandbox sees it. Safe to repeat."""
    kept = folders.root / f"kept-{time.time_ns()}"
    kept.mkdir(mode=0o700)
    for folder in (folders.home, folders.job_home, folders.inbox):
        if folder.exists():
            folder.rename(kept / folder.name)
    folders.exposed.unlink()
