"""Every feature's tables, so that an upgrade migrates them all in one transaction."""

from crewline.runner import schemas
from crewline.runner.migrations import Applied, Schema

FEATURES = {
    **schemas.FEATURES,
    "cluster": "runner.cluster.directory:SCHEMA",
    "cluster-moving": "runner.cluster.moving.tables:SCHEMA",
    "cluster-verdicts": "runner.cluster.commons.verdicts:SCHEMA",
    "cluster-warrants": "runner.cluster.commons.warrants:SCHEMA",
    "late": "bot.commands.late:SCHEMA",
    "calls": "bot.commands.ledger:SCHEMA",
    "threads": "bot.commands.threads:Threads.SCHEMA",
    "codebases": "bot.coordinator.codebase:SCHEMA",
    "delegations": "bot.coordinator.delegations:Delegations.SCHEMA",
    "escalations": "bot.coordinator.escalation:Escalation.SCHEMA",
    "coordinator_notices": "bot.coordinator.notices:Notices.SCHEMA",
    "coordinator_requests": "bot.coordinator.requests:SCHEMA",
    "ballots": "bot.decisions.ballots:SCHEMA",
    "repositories": "bot.github.repositories:Repositories.SCHEMA",
    "webhook_deliveries": "bot.intake.deliveries:Deliveries.SCHEMA",
    "inbox": "bot.intake.inbox:Inbox.SCHEMA",
    "polling": "bot.intake.poller:Poller.SCHEMA",
    "memory-overhearing": "bot.memory.overhearing:SCHEMA",
    "overview": "bot.overview.issue:SCHEMA",
    "publisher": "bot.publish.expectations:SCHEMA",
    "outbox": "bot.publish.writes:SCHEMA",
    "races": "bot.pulls.race.store:SCHEMA",
    "pulls": "bot.pulls.store:SCHEMA",
    "outputs": "bot.reports.outputs:SCHEMA",
    "pull_reviews": "bot.review.github.store:SCHEMA",
    "reviews": "bot.review.store:SCHEMA",
    "interim_replies": "bot.tools.thread_tools:SCHEMA",
    "label_triggers": "bot.triggers.labels:SCHEMA",
    "timetable": "bot.triggers.timetable:SCHEMA",
    "plugin_feeds": "app.plugins.feeds:SCHEMA",
    "plugin_verbs": "app.plugins.verbs:SCHEMA",
}
"""In the order of migrating: one with a trigger on another's table follows that.

By name, so that a home with no App does not load the bot at each start.
"""


def schema_of(feature: str) -> Schema:
    return schemas.schema_at(FEATURES[feature])


def due(applied: Applied) -> list[Schema]:
    """Nothing, unless the database is behind. Raises `UserError` if it is not this release's.

    A feature that it has never had makes its own tables when it is first used.
    """
    behind = [name for name in FEATURES if name in applied and schema_of(name).is_due(applied)]
    return [schema_of(name) for name in FEATURES] if behind else []
