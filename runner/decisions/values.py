"""A decision, as every surface sees it."""

from typing import Literal

from crewline.runner.lazy import dataclass

Kind = Literal["permission", "question", "plan", "limit", "budget", "consent", "network"]
"""`consent` is to a step of the service's own, so no agent is told the outcome."""
State = Literal["open", "allowed", "denied", "answered", "withdrawn"]

TERMINAL = "the terminal"
"""Who settled a decision that was answered in the CLI's own dialog."""
CONTINUE_ON = "Continue on "
"""With an integration's name, an option of a decision about a limit."""

NEXT_TASK = "decision:"


@dataclass(frozen=True)
class Decision:
    number: int
    """Is never used again, so an answer that names it can settle nothing else."""
    group: str
    """Empty for a service's, whose `agent` is `service <name>`."""
    agent: str
    kind: Kind
    tool: str
    """What a permission is for, such as `Bash`, or which helper wants a host. Untrusted."""
    text: str
    """All that would happen, the question, the plan, or a host on each line. Untrusted."""
    options: tuple[str, ...]
    """The answers that a question suggests, or how widely hosts can be allowed. Untrusted."""
    created_at: float
    state: State = "open"
    by: str | None = None
    reply: str = ""
    """The answer, how widely hosts were allowed, or why it was denied or withdrawn."""
    always: bool = False
    task_key: str | None = None
    """Of the task in which it arose."""
    top: str | None = None
    """If it arose in a side group, that one's top group."""

    @property
    def shown_with(self) -> str:
        return self.top or self.group

    @property
    def next_task(self) -> str:
        """The key of the task that brings the outcome to an agent which has ended its turn."""
        return f"{NEXT_TASK}{self.number}"
