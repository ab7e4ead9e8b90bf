"""Which of the user's folders a group may be given."""

import os
from pathlib import Path

from crewline.runner.errors import UserError
from crewline.runner.places import Places


def group_folder(places: Places, setting: str) -> Path:
    """The real path for a group's `folder`. It need not exist."""
    if "\0" in setting:
        raise UserError("A folder's name cannot hold a NUL character.")
    folder = Path(os.path.realpath(places.home / os.path.expanduser(setting)))  # noqa: PTH111
    try:
        folder.exists()
    except OSError as error:
        raise UserError(f"`{setting[:200]}` cannot be a folder: {error.strerror}.") from None
    advice = "Name a project's folder, as an absolute path or relative to"
    if Path.home().resolve().is_relative_to(folder):
        cause = "is or contains your home folder, with your keys and start-up files"
    elif folder == places.home or places.runtime.is_relative_to(folder):
        cause = "holds Crewline's own settings or sockets"
    elif folder.is_relative_to(places.state) or folder.is_relative_to(places.runtime):
        cause = "lies in Crewline's private state"
    else:
        return folder
    raise UserError(f"Agents cannot work in {folder}: it {cause}. {advice} {places.home}.")
