"""The services table: what is wanted of each, and how it stands."""

import time

from crewline.runner.jobs.values import Service, ServiceState
from crewline.runner.settings import ServiceSettings
from crewline.runner.storage import Reader, Row, Schema, Transaction

SCHEMA = Schema(
    "services",
    [
        """
        CREATE TABLE services (
            name TEXT PRIMARY KEY,
            wanted INTEGER NOT NULL DEFAULT 1,
            digest TEXT,  -- Of its settings, or NULL once config.yaml has dropped it.
            asked INTEGER NOT NULL DEFAULT 1,  -- Rises with each wish for a new process.
            launched INTEGER NOT NULL DEFAULT 0,  -- The wish that its process answers.
            key TEXT,
            crashes INTEGER NOT NULL DEFAULT 0,
            launched_at REAL,
            state TEXT NOT NULL DEFAULT 'starting',
            reason TEXT,
            since REAL NOT NULL
        )
        """
    ],
)

KIND = "services"


async def row_of(db: Reader, name: str) -> Row:
    [row] = await db.all("SELECT * FROM services WHERE name = ?", (name,))
    return row


async def renew(tx: Transaction, name: str) -> None:
    """Ask for a new process, with a clean record."""
    await tx.run("UPDATE services SET asked = asked + 1, crashes = 0 WHERE name = ?", (name,))


async def show(tx: Transaction, name: str, state: ServiceState, reason: str | None = None) -> None:
    await tx.run(
        "UPDATE services SET since = iif(state = :state, since, :now), state = :state,"
        " reason = :reason WHERE name = :name",
        {"name": name, "state": state, "reason": reason, "now": time.time()},
    )


def service_from(row: Row, settings: ServiceSettings) -> Service:
    state = ServiceState(row["state"])
    return Service(row["name"], state, row["reason"], row["since"], settings.port)
