"""Every feature's tables, so that an upgrade migrates them all in one transaction."""

from crewline.bot import schemas as bot_schemas
from crewline.runner import schemas
from crewline.runner.migrations import Applied, Schema

FEATURES = {
    **schemas.FEATURES,
    "cluster": "runner.cluster.directory:SCHEMA",
    "cluster-moving": "runner.cluster.moving.tables:SCHEMA",
    "cluster-verdicts": "runner.cluster.commons.verdicts:SCHEMA",
    "cluster-warrants": "runner.cluster.commons.warrants:SCHEMA",
    **bot_schemas.FEATURES,
    "races": "bot.pulls.race.store:SCHEMA",
    "pulls": "bot.pulls.store:SCHEMA",
    "pull_reviews": "bot.review.github.store:SCHEMA",
    "reviews": "bot.review.store:SCHEMA",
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
