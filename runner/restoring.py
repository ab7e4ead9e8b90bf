"""What a restore changes in each feature's tables. `:now` is the time of the restore.

Work that was open at the backup has most likely been done since, so it is closed, with no event.
Runs are left open: the next start finds their panes gone, as it does after a reboot.
"""

from crewline.runner.messages.deliveries import OPEN

REASON = "It was open when the backup that has been restored was made."

CLOSING = {
    "tasks": [
        f"UPDATE tasks SET state = 'cancelled', cause = NULL, result = '{REASON}', ended_at = :now"
        " WHERE ended_at IS NULL"
    ],
    "messages": [
        f"UPDATE deliveries SET state = 'cancelled', detail = '{REASON}'"
        f" WHERE {OPEN} OR state = 'held'"
    ],
    "decisions": [
        f"UPDATE decisions SET state = 'withdrawn', reply = '{REASON}' WHERE state = 'open'",
        "UPDATE decisions SET replied = 1 WHERE ticket NOT NULL AND NOT replied",
    ],
    "jobs": [
        "UPDATE jobs SET state = 'stopped', reason = 'a backup was restored', ended_at = :now"
        " WHERE ended_at IS NULL",
        "UPDATE jobs SET owed = 0 WHERE owed",
    ],
    "subtasks": ["UPDATE subtasks SET owed = 0 WHERE owed"],
    "parking": ["DELETE FROM parked"],
    "cluster": ["UPDATE runners SET told_through = NULL"],
    "cluster-moving": ["DELETE FROM luggage WHERE kind IN ('task', 'letter')"],
    "pool": [
        "UPDATE agents SET hold = NULL WHERE hold NOT NULL",
        # Only a launch for a task runs the set-up command, whose files no backup has.
        "UPDATE agents SET wanted = 'on_demand' WHERE wanted = 'running'"
        " AND group_id IN (SELECT id FROM groups WHERE checkout NOT NULL)",
    ],
}

TRANSCRIPTS_MOVED = {
    "pool": [
        "UPDATE agents SET session = replace(session, :old, :new)",
        "UPDATE runs SET state = replace(state, :old, :new) WHERE ended_at IS NULL",
    ],
    "transcripts": ["UPDATE transcripts SET file = replace(file, :old, :new)"],
}
"""For a folder of transcripts that has another name now."""
