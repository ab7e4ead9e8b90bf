"""The one interface behind which every CLI stands."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, Literal

from crewline.runner.integrations.signals import Signal


@dataclass(frozen=True)
class LaunchSpec:
    """What a run should be. Paths are the same inside the sandbox as outside."""

    command: tuple[str, ...]
    workdir: Path
    home: Path
    env: Mapping[str, str]
    """The user's variables and the login."""
    instructions: str
    session: str
    """The session to resume, or else a new UUID for a CLI that lets us choose."""
    resume: bool
    hook: tuple[str, ...]
    """Run with an event's name as one more argument, it spools the JSON on its input."""
    sandboxed: bool
    prompts: Literal["none", "review", "ask"]
    model: str | None = None
    effort: str | None = None


@dataclass(frozen=True)
class Plan:
    """How to get there with one CLI."""

    argv: tuple[str, ...]
    env: Mapping[str, str] = field(default_factory=dict)
    files: Mapping[str, str] = field(default_factory=dict)
    """Written anew at each launch, by path below the agent's home."""
    endpoints: Sequence[str] = ()
    """The URLs of models that the user configured. They are reachable even at a private address."""


class Integration:
    """Pure: it turns a spec into a plan and the CLI's reports into signals, and does no I/O."""

    program: ClassVar[str]
    credentials: ClassVar[tuple[str, ...]] = ()
    """The variables of which any one is a login."""
    login_arguments: ClassVar[tuple[str, ...]] = ()
    interrupt_keys: ClassVar[tuple[str, ...]] = ("Escape",)
    input_box: ClassVar[str] = ""
    """Text that must be on the screen too, where `Ready` comes before the CLI takes keys."""

    def plan(self, spec: LaunchSpec) -> Plan:
        raise NotImplementedError

    def credential_variable(self, secret: str) -> str:
        """The variable through which a stored secret logs in."""
        return self.credentials[0]

    def from_hook(self, event: str, data: Any) -> Iterable[Signal]:
        return ()

    def from_transcript(self, record: Any) -> Iterable[Signal]:
        """What hooks leave unsaid."""
        return ()

    def pieces(self, text: str) -> Sequence[str]:
        """The pastes that make up one prompt."""
        return [text]
