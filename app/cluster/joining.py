"""Making a home one of a hub's runners."""

import sqlite3
from contextlib import closing, suppress

from crewline.app.config import load_config
from crewline.app.home import Home
from crewline.runner.cluster.credentials import Credential, load_credential
from crewline.runner.cluster.dialling import check_dialling
from crewline.runner.errors import UserError


async def join(home: Home, credential: Credential) -> None:
    """Nothing is written unless the hub accepts the credential."""
    if obstacle := _obstacle(home, credential):
        raise UserError(
            f"{home.root} {obstacle}, so it cannot become the runner `{credential.name}`. "
            "Join on the other machine, or set CREWLINE_HOME to a new folder."
        )
    await check_dialling(credential)
    credential.save(home.create().runner_credential_file)


def _obstacle(home: Home, credential: Credential) -> str | None:
    config = load_config(home)
    if config.cluster.url:
        return "is a hub"
    if config.github:
        return "has a GitHub App of its own"
    try:
        before = load_credential(home.runner_credential_file)
    except UserError:
        return None  # It is damaged, and joining again is how that is mended.
    if before and before.name == credential.name:
        return None
    # The hub would not know them.
    return "has agents of its own" if config.groups or _has_agents(home) else None


def _has_agents(home: Home) -> bool:
    with (
        suppress(sqlite3.OperationalError),  # It has never run.
        closing(sqlite3.connect(f"{home.database.as_uri()}?mode=ro", uri=True)) as db,
    ):
        return db.execute("SELECT 1 FROM agents").fetchone() is not None
    return False
