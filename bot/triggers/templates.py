"""The issue forms, with one home's roles and integrations as their choices."""

from collections.abc import Mapping
from importlib.resources import files
from pathlib import Path
from typing import Any

import yaml

from crewline.runner.errors import UserError
from crewline.runner.settings import RunnerSettings

FOLDER = Path(".github/ISSUE_TEMPLATE")
NAMES = ("task", "bug", "research", "team")
HEADER = "# Written by `crewline templates install`, which replaces this file when it runs again.\n"


def filled_forms(settings: RunnerSettings) -> dict[str, str]:
    """By file name. A team needs roles, so a home without any gets no form for one."""
    options = _options(settings)
    return {
        f"crew-{name}.yml": _fill(name, options)
        for name in NAMES
        if name != "team" or options["team"]
    }


def write_forms(forms: Mapping[str, str], into: Path) -> list[Path]:
    """`into` is a clone, or its folder of forms. Returns the files that changed."""
    if not into.is_dir():
        raise UserError(f"{into} is not a folder. Name the top of a clone of your repository.")
    folder = into if into.resolve().name == FOLDER.name else into / FOLDER
    changed = {}
    for name, text in forms.items():
        file = folder / name
        old = file.read_text("utf-8-sig", errors="replace") if file.exists() else None
        if file.is_symlink() or (old is not None and not old.startswith(HEADER)):
            raise UserError(f"Crewline did not write {file}. Move it away, then try again.")
        if old != text:
            changed[file] = text
    folder.mkdir(parents=True, exist_ok=True)
    for file, text in changed.items():
        file.write_text(text, "utf-8")
    return list(changed)


def _options(settings: RunnerSettings) -> dict[str, list[str]]:
    """For each field that becomes a dropdown, by its id."""
    # `plain` gives no answer to a task, and GitHub keeps the option `None` for itself.
    integrations = [
        name
        for name in settings.in_use()
        if name != "none" and (settings.integration(name).kind or name) != "plain"
    ]
    roles = [name for name in settings.roles if name != "none"]
    models = [
        f"{name}/{role.model}"
        for role in settings.roles.values()
        if role.model and (name := role.integration or settings.defaults.integration)
        if name in integrations
    ]
    elsewhere = integrations if len(integrations) > 1 else []
    return {
        "role": roles,
        "target": list(dict.fromkeys([*integrations, *models])),
        "team": [
            each for role in roles for each in (role, *(f"{role} on {to}" for to in elsewhere))
        ],
    }


def _fill(name: str, options: Mapping[str, list[str]]) -> str:
    form = yaml.safe_load((files("crewline.issue_templates") / f"{name}.yml").read_text("utf-8"))
    fields: list[dict[str, Any]] = []
    for field in form["body"]:
        if (choices := options.get(field["id"])) is None:
            fields.append(field)
        elif choices:
            attributes = field["attributes"]
            attributes.pop("placeholder", None)
            attributes |= {"multiple": field["id"] == "team", "options": list(choices)}
            fields.append(field | {"type": "dropdown"})
    text = yaml.safe_dump(form | {"body": fields}, sort_keys=False, allow_unicode=True, width=200)
    return HEADER + text
