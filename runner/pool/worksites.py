"""Where an agent works."""

from dataclasses import dataclass
from pathlib import Path

from crewline.runner.assignments import Assignment
from crewline.runner.errors import UserError
from crewline.runner.places import Places
from crewline.runner.pool.records import Member
from crewline.runner.values import Checkout
from crewline.runner.workspaces import Workspaces


@dataclass(frozen=True)
class Site:
    folder: Path
    read: tuple[Path, ...] = ()
    """Mounted read-only, within the folder or beside it."""
    instructions: str = ""
    """The folder's own, for a group with no checkout."""


@dataclass(frozen=True)
class Worksites:
    places: Places
    workspaces: Workspaces

    async def site(self, member: Member, assignment: Assignment, checkout: Checkout | None) -> Site:
        """Ready for a launch."""
        if assignment.folder is not None:
            folder = (self.places.home / Path(assignment.folder).expanduser()).resolve()
            if not folder.is_dir():
                raise UserError(f"The folder of the group `{member.group}` is missing: {folder}")
            return Site(folder)
        folder = self.workspaces.path(member.group)
        if not folder.is_dir():
            await self.workspaces.prepare(member.group, checkout)
        return Site(folder, self.workspaces.borrowed(checkout) if checkout else ())
