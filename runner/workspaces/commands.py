"""What can be asked about repositories."""

from crewline.runner.commands import Command
from crewline.runner.lazy import dataclass
from crewline.runner.values import Checkout


@dataclass(frozen=True)
class OpenLocalRepository(Command[Checkout]):
    """A checkout of the commit that a repository on this machine is at. It needs no host."""

    folder: str
    """An absolute path, anywhere in the repository. Nothing in it is changed."""
