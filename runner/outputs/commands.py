"""What the runner's caller can ask about files. No surface offers these to a person."""

from pathlib import Path

from crewline.runner.commands import Command
from crewline.runner.lazy import dataclass
from crewline.runner.values import Checkout


@dataclass(frozen=True)
class ReadWorkspaceFile(Command[bytes]):
    """Read a regular file that, once links are resolved, lies inside an agent's workspace."""

    agent: str
    path: str
    limit: int
    """A file of more bytes is refused."""


@dataclass(frozen=True)
class KeepOutput(Command[Path]):
    """Put a file in a group's outputs folder, which outlasts its workspace."""

    group: str
    name: str
    content: bytes


@dataclass(frozen=True)
class GiveFile(Command[Path]):
    """Put a file where one agent can read it, outside its workspace."""

    agent: str
    name: str
    content: bytes
    is_credential: bool = False
    """It is one of the caller's, so it is refused for an agent on a joined machine."""


@dataclass(frozen=True)
class GetCheckout(Command[Checkout | None]):
    """Say what a group's workspace holds."""

    group: str
