"""What a restore changes in each feature's tables. `:now` is the time of the restore.

The backup does not know what was run and posted after it, while GitHub still shows the comments,
ticks and labels that asked for that. So a restore counts as a first start, and what was under way
ends in silence. Commands that were written since and never answered wait for `/crew confirm`.
"""

_LONG = 65_000
"""Bytes of a comment that goes out in parts, of which only the first would be looked for."""

CLOSING = {
    "inbox": [
        "UPDATE inbox_start SET local_time = :now, clock_offset = NULL,"
        " texts_since = coalesce(texts_since, local_time + coalesce(clock_offset, 0))",
        # A push or a label would be news again, beside the state from before it.
        "DELETE FROM inbox WHERE revision = 'state'",
        "UPDATE inbox SET outcome = 'ignored', reason = 'a backup was restored meanwhile'"
        " WHERE outcome IS NULL",
    ],
    "late": ["DELETE FROM late WHERE confirmed_by IS NULL"],
    "label_triggers": ["UPDATE label_triggers SET since = :now", "DELETE FROM label_checks"],
    "timetable": ["DELETE FROM timetable"],
    "publisher": [
        "UPDATE published_events SET cursor = coalesce((SELECT max(number) FROM events), cursor)"
    ],
    "outbox": [
        "INSERT INTO outbox_restores VALUES (:now)",
        "UPDATE outbox SET state = 'shed' WHERE state = 'pending' AND ("
        " form NOT IN ('acknowledgement', 'verdict', 'comment', 'dashboard', 'issue')"
        f" OR form = 'comment' AND length(CAST(body AS BLOB)) > {_LONG})",
        # The others are looked for by their markers, and sent only if they never landed.
        "UPDATE outbox SET doubt_until = :now WHERE state = 'pending' AND comment_id IS NULL"
        " AND form IN ('comment', 'dashboard', 'issue')",
    ],
    "ballots": ["UPDATE ballots SET settled_at = :now WHERE settled_at IS NULL"],
    "delegations": ["UPDATE delegations SET state = 'failed' WHERE state IN ('new', 'handed')"],
    "coordinator_notices": ["UPDATE notices SET submitted = 1 WHERE NOT submitted"],
    "pulls": [
        "UPDATE shipments SET stage = 'ended',"
        " shipment = json_set(shipment, '$.stage', 'ended', '$.ending', 'stopped')"
        " WHERE stage != 'ended'",
        "DELETE FROM owed_replies",
    ],
    "races": [
        "UPDATE races SET stage = 'ended',"
        " race = json_set(race, '$.stage', 'ended', '$.ending', 'stopped')"
        " WHERE stage = 'running'"
    ],
    "reviews": [
        "UPDATE reviews SET state = 'cancelled', review = json_set(review, '$.state', 'cancelled')"
        " WHERE state = 'running'",
        "UPDATE reviews SET is_told = 1 WHERE NOT is_told",
    ],
    # A hub's runners still have the groups and results of later reviews, under their numbers.
    "reviews+cluster": [
        "INSERT INTO spent_review_ids SELECT CAST(:now AS INTEGER) FROM runners LIMIT 1"
    ],
    "pull_reviews": [
        "UPDATE review_runs SET stage = 'dropped', run = json_set(run, '$.stage', 'dropped')"
        " WHERE stage NOT IN ('posted', 'dropped')"
    ],
}
