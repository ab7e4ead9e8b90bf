"""Side groups: each has a lead and a workspace of its own, and belongs to another group."""

from crewline.runner.storage import Reader, Row

_FAMILY = """
    WITH RECURSIVE family(id) AS (
        SELECT ? UNION ALL SELECT g.id FROM groups g JOIN family ON g.parent = family.id
    )
"""


async def groups(db: Reader, group: str) -> list[Row]:
    """The group and all its descendants."""
    return await db.all(
        f"{_FAMILY} SELECT g.* FROM family CROSS JOIN groups g USING (id)", (group,)
    )


async def agents(db: Reader, group: str) -> list[Row]:
    """Of the group and all its descendants, past ones too."""
    return await db.all(
        f"{_FAMILY} SELECT a.* FROM family CROSS JOIN agents a ON a.group_id = family.id"
        " ORDER BY a.rowid",
        (group,),
    )


async def top_of(db: Reader, group: str) -> str:
    """The group itself, unless it is a side group."""
    row = await db.one("SELECT top FROM groups WHERE id = ?", (group,))
    return str(row["top"]) if row and row["top"] else group
