"""The settings and texts that come down from the hub, and how they meet a machine's own."""

import shutil
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import TypeVar

from pydantic import TypeAdapter, ValidationError

from crewline.runner.cluster.reports import Profile
from crewline.runner.commands import Command
from crewline.runner.errors import UserError
from crewline.runner.files import replace_file
from crewline.runner.instructions import read_instruction
from crewline.runner.logins import Account
from crewline.runner.places import Places
from crewline.runner.settings import IntegrationSettings, RunnerSettings

Settings = TypeVar("Settings", bound=RunnerSettings)

FROM_THE_HUB = (
    *("network", "instructions", "defaults", "budgets", "memory"),
    *("roles", "groups", "repositories"),
)


@dataclass(frozen=True)
class Policy:
    settings: str = "{}"
    """The sections `FROM_THE_HUB` as JSON, and of each integration only its kind."""
    texts: dict[str, str] = field(default_factory=dict)
    """Instruction files and skills, by their paths in the hub's home."""
    number: int = 0
    """The machine's own, in which its agents' ids end."""


@dataclass(frozen=True)
class Follow(Command[Profile]):
    """The hub's first word to a machine, said again whenever its policy changes."""

    policy: Policy
    last_id: int
    """Its tasks, decisions and jobs are to be numbered above this."""
    last_event: int
    """And its events above this, even if it has lost its database."""


@dataclass(frozen=True)
class Rehearse(Command[None]):
    """Raise what `Runner.configure` would in a rehearsal."""

    policy: Policy


_POLICY = TypeAdapter(Policy)


def read_texts(settings: RunnerSettings, places: Places) -> dict[str, str]:
    """One that cannot be read is left out, so the agent that needs it fails as on the hub."""
    texts = {}
    for name in _instruction_files(settings):
        with suppress(UserError):
            texts[name] = read_instruction(places, name)
    for skill in places.home.glob("skills/*/SKILL.md"):
        with suppress(OSError):
            text = skill.read_text(encoding="utf-8-sig", errors="replace")
            texts[str(skill.relative_to(places.home))] = text
    return texts


def policy_for(
    settings: RunnerSettings,
    texts: Mapping[str, str],
    groups: Collection[str],
    repositories: Collection[str],
) -> Policy:
    """A machine learns nothing of the standing groups and the repositories that are not its own."""
    own = {name.casefold() for name in repositories}
    sections = {name: getattr(settings, name) for name in FROM_THE_HUB} | {
        "groups": {id: group for id, group in settings.groups.items() if id in groups},
        "repositories": {n: r for n, r in settings.repositories.items() if n.casefold() in own},
        "integrations": {
            name: IntegrationSettings(kind=each.kind)
            for name, each in settings.integrations.items()
        },
    }
    shared = RunnerSettings(**sections)
    named = _instruction_files(shared)
    return Policy(
        # What is unset stays so, since an entry for a built-in role changes only what it sets.
        shared.model_dump_json(exclude_unset=True, by_alias=True),
        {name: text for name, text in texts.items() if name in named or _is_skill(name)},
    )


def under(policy: Policy, own: Settings) -> Settings:
    """What is in force on a joined machine."""
    try:
        hubs = RunnerSettings.model_validate_json(policy.settings)
    except ValidationError as error:
        where = ".".join(map(str, error.errors()[0]["loc"]))
        raise UserError(f"It does not understand the hub's `{where}`. Upgrade it.") from None
    sections = {name: getattr(hubs, name) for name in FROM_THE_HUB}
    # The hub's roles may name an integration that this machine lacks, and is given no work for.
    sections["integrations"] = hubs.integrations | own.integrations
    return own.model_copy(update=sections)


def profile_of(own: RunnerSettings, places: Places) -> Profile:
    names = own.on_offer()
    logins = tuple(name for name in names if Account.of(own, places, name).logged_in())
    roots = (places.state, places.home, places.runtime)
    folders = sorted({str(form) for root in roots for form in (root.absolute(), root.resolve())})
    labels = tuple(own.cluster.labels)
    return Profile(labels, own.limits.running_tasks, names, logins, tuple(folders))


def recall(places: Places) -> Policy:
    """The last one that was taken, so that work goes on if the hub is away at a start."""
    file = _file(places)
    return _POLICY.validate_json(file.read_bytes()) if file.exists() else Policy()


def keep(policy: Policy, places: Places) -> None:
    replace_file(_file(places), _POLICY.dump_json(policy))


def lay_out_texts(policy: Policy, places: Places) -> None:
    files = {places.texts / _inside(name): text for name, text in policy.texts.items()}
    for old in list(places.texts.rglob("*")):
        if old.is_file() and old not in files:
            old.unlink()
    for path, text in files.items():
        if path.is_dir():
            shutil.rmtree(path)
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        replace_file(path, text)


def _file(places: Places) -> Path:
    return places.state / "hub-policy.json"


def _inside(name: str) -> PurePosixPath:
    path = PurePosixPath(name)
    if path.is_absolute() or ".." in path.parts:
        raise UserError(f"The instruction file `{name}` does not lie inside the home.")
    return path


def _is_skill(name: str) -> bool:
    return PurePosixPath(name).match("skills/*/SKILL.md")


def _instruction_files(settings: RunnerSettings) -> set[str]:
    groups = settings.groups.values()
    lists = [settings.instructions, *(role.instructions for role in settings.roles.values())]
    lists += [group.instructions for group in groups]
    lists += [agent.instructions for group in groups for agent in group.agents]
    return {name for names in lists for name in names}
