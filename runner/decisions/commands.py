"""What can be asked about decisions."""

from crewline.runner.commands import Command
from crewline.runner.decisions.values import Decision
from crewline.runner.lazy import dataclass


@dataclass(frozen=True)
class ListDecisions(Command[tuple[Decision, ...]]):
    """Show the permissions, questions, plans and hosts that wait for a person, oldest first."""

    group: str | None = None
    """Only this group's, with those of its side groups."""


@dataclass(frozen=True)
class Allow(Command[Decision]):
    """Grant a permission, approve a plan, or let hosts through."""

    number: int
    always: bool = False
    """Also allow exactly the same from now on: in this group, or a host in this repository."""
    by: str = "operator"
    key: str | None = None
    """Settling again with the same key is no error, and changes nothing."""
    everywhere: bool = False
    """Allow the hosts for every sandbox from now on, even one with an outsider's code."""

    def scope_among(self, options: tuple[str, ...]) -> str:
        """Of a decision about hosts."""
        return options[2 if self.everywhere else int(self.always)]


@dataclass(frozen=True)
class Deny(Command[Decision]):
    """Refuse a permission, a plan or hosts, or decline to answer a question."""

    number: int
    why: str = ""
    """The agent is told this. It revises a plan that is denied with a reason."""
    by: str = "operator"
    key: str | None = None


@dataclass(frozen=True)
class Answer(Command[Decision]):
    """Answer an agent's question."""

    number: int
    text: str
    """One of its options, or your own words."""
    by: str = "operator"
    key: str | None = None


@dataclass(frozen=True)
class AskQuestion(Command[Decision]):
    """Ask the user to choose, if you cannot go on without. Then end your turn.

    It returns at once, and the answer comes as your next task. It replaces your last question.
    """

    agent: str
    question: str
    """Whole in itself, for someone who reads it on a phone."""
    options: tuple[str, ...] = ()
    """Up to 10 short answers to pick from. The user can also write their own."""


@dataclass(frozen=True)
class AskConsent(Command[Decision]):
    """Ask a person to allow a step of a plugin's. It replaces the last one asked in the group."""

    group: str
    text: str
    """All that would happen, as Markdown. Its first line may be shown in public."""
    task_key: str
    """Of the request that needs it."""


@dataclass(frozen=True)
class WithdrawConsent(Command[None]):
    """Take back what was asked, if it is still open."""

    number: int
    why: str
