"""Which tasks a `ListTasks` asks for, as SQL. A hub asks the same of its runners' tasks."""

from crewline.runner.tasks.commands import ListTasks

_IN_OR_BELOW_GROUP = """id IN (
    WITH RECURSIVE below(id) AS (
        SELECT id FROM {table} WHERE group_id = :group
        UNION SELECT c.id FROM below JOIN {table} c ON c.parent = below.id
    ) SELECT id FROM below
)"""


def conditions(asked: ListTasks, table: str, page: str | None) -> str:
    """Its parameters are the command's fields. `page` is the condition for `before`, if any."""
    of_group = _IN_OR_BELOW_GROUP.format(table=table) if asked.subtasks else "group_id = :group"
    filters = {
        of_group: asked.group,
        "parent IS NULL": not (asked.subtasks or asked.group),
        "owner = :owner": asked.owner,
        "ended_at IS NULL": asked.open,
    }
    return " AND ".join([page or "1", *(clause for clause, given in filters.items() if given)])
