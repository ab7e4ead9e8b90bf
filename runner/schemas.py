"""The tables that every runner has."""

from pkgutil import resolve_name

from crewline.runner.migrations import Schema

FEATURES = {
    "events": "runner.journal:SCHEMA",
    "pool": "runner.pool.roster:SCHEMA",
    "messages": "runner.messages.timeline:SCHEMA",
    "tasks": "runner.tasks.ledger:SCHEMA",
    "decisions": "runner.decisions.inbox:SCHEMA",
    "endings": "runner.history.endings:SCHEMA",
    "snapshots": "runner.history.snapshots:SCHEMA",
    "undos": "runner.history.undo:SCHEMA",
    "services": "runner.jobs.service_table:SCHEMA",
    "jobs": "runner.jobs.table:SCHEMA",
    "memory-injections": "runner.memory.injection:SCHEMA",
    "memory-learning": "runner.memory.receipts:SCHEMA",
    "memory": "runner.memory.store:SCHEMA",
    "network": "runner.network.grants:SCHEMA",
    "pauses": "runner.pausing.handlers:SCHEMA",
    "bells": "runner.pool.bells:SCHEMA",
    "pushes": "runner.shipping.pushing:SCHEMA",
    "meter": "runner.spending.meter:SCHEMA",
    "parking": "runner.spending.parking:SCHEMA",
    "subtasks": "runner.subtasks.table:SCHEMA",
    "transcripts": "runner.transcripts.catalogue:SCHEMA",
}
"""In the order of migrating: one with a trigger on another's table follows that.

By name, so that reading this list loads no feature.
"""


def schema_at(place: str) -> Schema:
    schema: Schema = resolve_name(f"crewline.{place}")
    return schema
