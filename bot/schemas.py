"""The tables of every home that has an App. Plugins and the timetable make their own."""

FEATURES = {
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
    "outputs": "bot.reports.outputs:SCHEMA",
    "interim_replies": "bot.tools.thread_tools:SCHEMA",
    "label_triggers": "bot.triggers.labels:SCHEMA",
}
"""As `runner.schemas.FEATURES`: in the order of migrating, and by name."""
