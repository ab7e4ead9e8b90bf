"""What can be asked about checks."""

from collections.abc import Mapping
from dataclasses import field

from crewline.runner.commands import Command
from crewline.runner.lazy import dataclass
from crewline.runner.values import Checkout


@dataclass(frozen=True)
class CheckResult:
    command: str
    """The check command, or the set-up command if `set_up_failed`."""
    commit: str
    passed: bool
    exit_status: int | None
    """None if it ran out of time."""
    timed_out: bool
    output: str
    """The end of what it printed. It is the repository's text, and so untrusted."""
    seconds: float
    set_up_failed: bool = False
    """The check itself never started."""


@dataclass(frozen=True)
class RunCheck(Command[CheckResult | None]):
    """Run a command after set-up, in a throw-away workspace and a sandbox that holds no login.

    Answers with nothing if no command is given or configured.
    """

    checkout: Checkout
    """Its `commit` may be one that only the mirror has."""
    command: str | None = None
    """A shell command line. By default, the repository's `check`."""
    files: Mapping[str, str] = field(default_factory=dict)
    """Text to write over the commit's tree first, by path."""
    group: str | None = None
    """Whose work it is. With none, nobody is asked about a host."""
    beside: str | None = None
    """With no `group`, the one on whose machine it runs."""
