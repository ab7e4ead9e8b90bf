"""What an agent can ask in order to pass its work on."""

from crewline.runner.commands import Command
from crewline.runner.lazy import dataclass
from crewline.runner.messages.values import Sent


@dataclass(frozen=True)
class HandOver(Command[Sent]):
    """Give another agent of the group a branch or a file, with a message that says where it is."""

    group: str
    to: str
    """The recipient's id or name."""
    branch: str | None = None
    """One of your local branches. Only what is committed goes with it."""
    file: str | None = None
    """Or else a file of up to 16 MiB: an absolute path, or one from the top of your workspace."""
    note: str = ""
    """What the recipient should do with it."""
    sender: str | None = None
    """The agent whose capability made the call. No surface lets a caller set it."""
