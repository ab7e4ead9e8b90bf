"""`make bench`: the figures of docs/performance.md, each beside a floor from the same run.

`python -m tests.bench webhook polling` runs only those groups, `--methods` prints how each is
measured, and `--write` renews the page from a whole run. To add a group, write a module with
`async def measure(folder)` that yields `Row`s, describe the method in its docstring, and name it in
`GROUPS`.
"""

GROUPS = (
    "webhook",
    "polling",
    "first_comment",
    "idle",
    "cli",
    "messages",
    "pool",
    "tasks",
    "cold_start",
    "supervisor",
    "decisions",
    "busy_hour",
    "overview",
    "portal",
    "workspaces",
    "diffs",
    "changes",
    "memory",
    "findings",
    "transcripts",
    "terminals",
    "network",
    "reviews",
    "backup",
    "wide",
    "hop",
    "hub_load",
)
