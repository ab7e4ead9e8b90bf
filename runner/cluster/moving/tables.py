"""What the hub stores about its machines' standing, and about moves."""

from crewline.runner.storage import Schema

SCHEMA = Schema(
    "cluster-moving",
    [
        """
        CREATE TABLE luggage (
            group_id TEXT NOT NULL,
            kind TEXT NOT NULL,  -- head, past, task or letter
            number INTEGER NOT NULL,
            piece BLOB NOT NULL,
            UNIQUE (group_id, kind, number)
        );
        CREATE TABLE standings (runner TEXT PRIMARY KEY, standing BLOB NOT NULL);
        CREATE TABLE moves (group_id TEXT PRIMARY KEY, move BLOB NOT NULL);
        -- A machine that has yet to hear that it no longer has this group.
        CREATE TABLE evictions (runner TEXT, group_id TEXT, PRIMARY KEY (runner, group_id));
        CREATE TABLE moved_tasks (
            id INTEGER PRIMARY KEY,
            successor INTEGER,  -- NULL while it is on its way
            task BLOB NOT NULL,
            at REAL NOT NULL
        );
        """,
        """
        -- The last that ended before its group moved, which the new machine knows nothing of.
        CREATE TABLE last_tasks (
            group_id TEXT PRIMARY KEY,
            ended_at REAL NOT NULL,
            task BLOB NOT NULL
        );
        """,
    ],
)
