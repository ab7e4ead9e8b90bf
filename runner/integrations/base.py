"""The one interface behind which every CLI stands."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, Literal

from crewline.runner.integrations.routes import Router
from crewline.runner.integrations.signals import Signal
from crewline.runner.transcripts.readers.pieces import Pieces

MCP_SERVER = "crew"
TOKEN_VARIABLE = "CREWLINE_TOKEN"
"""Holds the run's capability for MCP. A file may name the variable, but never hold its value."""
DECISION_SECONDS = 20 * 24 * 3600
"""How long a CLI lets a hook wait for a person. JavaScript's timers end at 24 days."""
TOOLS_LISTED = "crewline.tools_listed"
"""The event that `from_hook` gets when the CLI has asked our MCP server for its tools."""


@dataclass(frozen=True)
class ModelChoice:
    model: str
    effort: str | None = None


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
    read_only: bool = False
    """The sandbox mounts the workspace so. Without one, the CLI's own policy must hold it."""
    model: str | None = None
    effort: str | None = None
    fallback: tuple[ModelChoice, ...] = ()
    mcp_url: str | None = None
    profile: Mapping[str, Any] = field(default_factory=dict)
    """What the user's profile has for each of `Integration.settings_files`, parsed."""
    cache: Path = Path("/nonexistent")
    """What `Integration.warm_up` left. Shared by the integration's agents, so read-only."""
    inbox: Path = Path("/nonexistent")
    """Holds the messages that are over `Integration.paste_limit`. Reading them needs no leave."""
    logins: tuple[str, ...] = ()
    """The names at the top of `Integration.login_file`, such as providers'."""
    login_folder: Path | None = None
    """Holds the file that `Integration.login_file` is a link to."""
    outsiders_code: bool = False
    """The workspace holds some, or has held some."""

    @property
    def only_reads(self) -> bool:
        """The CLI itself must keep commands from writing, and from its login and token."""
        return self.read_only and (self.outsiders_code or not self.sandboxed)


@dataclass(frozen=True)
class Plan:
    """How to get there with one CLI."""

    argv: tuple[str, ...]
    env: Mapping[str, str] = field(default_factory=dict)
    files: Mapping[str, str | Mapping[str, Any]] = field(default_factory=dict)
    """Written anew at each launch, by path below the agent's home.

    A mapping holds the keys that Crewline owns in one of `settings_files`. It is laid over the
    profile's own: tables merge, lists join, and other values replace.
    """
    endpoints: Sequence[str] = ()
    """The URLs of models that the user configured. They are reachable even at a private address."""
    start_in: Path | None = None
    """A folder in the home to start in, for a CLI that would run what its start folder holds."""
    masked: tuple[Path, ...] = ()
    """Paths in the workspace that the sandbox shows as empty."""
    hosts: Sequence[str] = ()
    """Rules for the public hosts of its model's provider."""


@dataclass(frozen=True)
class UsersOwn:
    """Where the CLI keeps the user's own things, below their home. See also `skills_folder`."""

    instructions: str
    servers_from: str
    servers_key: str
    servers_into: str
    """The one of `settings_files` that takes MCP servers."""


class Integration:
    """Pure: it turns a spec into a plan and the CLI's reports into signals, and does no I/O."""

    program: ClassVar[str]
    npm_package: ClassVar[tuple[str, str] | None] = None
    """The name and version that `crewline doctor --fix` installs, and that the tests run."""

    credentials: ClassVar[tuple[str, ...]] = ()
    """The variables of which any one is a login."""
    login_arguments: ClassVar[tuple[str, ...]] = ()
    login_advice: ClassVar[str] = ""
    """How to get a token, for a CLI whose own login is not used."""
    login_file: ClassVar[str | None] = None
    """Where in its home the CLI stores a login. All who share the login get a link to one file."""
    settings_files: ClassVar[tuple[str, ...]] = ()
    """The JSON and TOML files in its home that both the user's profile and Crewline fill."""
    instruction_files: ClassVar[tuple[str, ...]] = ()
    """The user's own, which the plan's would displace. `LaunchSpec.profile` has their text."""
    skills_folder: ClassVar[str | None] = None
    users_own: ClassVar[UsersOwn | None] = None
    quiet_hosts: ClassVar[tuple[str, ...]] = ()
    """Rules for its telemetry and updates. They are refused, and nobody is asked."""
    start_hosts: ClassVar[tuple[str, ...]] = ()
    """It calls each once as it starts, which is refused so. A later call is the agent's own."""

    has_hooks: ClassVar[bool] = True
    """Without them, the paste is the end of a delivery."""
    announces_ready: ClassVar[bool] = True
    input_box: ClassVar[str] = ""
    """Text that must be on the screen, after any `Ready`, before the CLI takes keys."""
    awaits_tools: ClassVar[bool] = False
    """It is `Ready` before it has our MCP tools, and a turn that began then would lack them."""
    start_notices: ClassVar[tuple[tuple[str, str], ...]] = ()
    """Dialogs before `Ready` that no setting hides: a pattern for the screen, and a key."""
    draws_dialogs: ClassVar[bool] = True
    """While a permission waits. If not, the runner offers it in a window of its own."""
    paste_limit: ClassVar[int | None] = None
    """In bytes. A longer message is put in a file, and the paste names the file."""
    interrupt_keys: ClassVar[tuple[str, ...]] = ("Escape",)
    clear_key: ClassVar[str | None] = None
    """Empties the input box, for a CLI that puts an interrupted prompt back there."""
    status_folder: ClassVar[str | None] = None
    """Where in its home the CLI keeps its present state as JSON, if hooks miss some of it."""
    waits_at_prompt: ClassVar[bool] = False
    """It begins no turn until its `UserPromptSubmit` hook has ended."""
    mid_turn_event: ClassVar[str | None] = None
    """The hook, run after each tool call, whose output can hand a message to a busy agent."""

    def plan(self, spec: LaunchSpec) -> Plan:
        """Raises `UserError` for a spec that this CLI cannot honour."""
        raise NotImplementedError

    def route(self, spec: LaunchSpec, router: Router) -> Mapping[str, Any]:
        """Hands `router` each credential that it can add for the CLI. Returns the new profile."""
        return spec.profile

    def warm_up(self, command: tuple[str, ...], cache: Path) -> Plan | None:
        """A command that fills `cache`. It runs once for each version, with no agent present."""
        return None

    def credential_variable(self, secret: str) -> str:
        """The variable through which a stored secret logs in."""
        return self.credentials[0]

    def needs_no_login(self, env: Mapping[str, str], profile: Mapping[str, Any]) -> bool:
        """True where the user has configured a provider of their own."""
        return False

    def check_login(self, login: Any) -> None:
        """Raise `UserError` if the parsed `login_file` would make the CLI run or fetch code.

        Agents can write that file, to refresh it.
        """

    def key_variable(self, name: str, entry: Any) -> str | None:
        """The variable that can take the place of this entry in `login_file`, by its `key`."""
        return None

    def from_hook(self, event: str, data: Any) -> Iterable[Signal]:
        return ()

    def from_transcript(self, record: Any) -> Iterable[Signal]:
        """What hooks leave unsaid."""
        return ()

    def entries_in(self, record: Any) -> Pieces:
        """What people are shown of one record of its transcript."""
        return iter(())

    def from_status(self, record: Any) -> tuple[float, Signal] | None:
        """What a file in `status_folder` says, and since when."""
        return None

    def for_paste(self, text: str) -> str:
        """What to paste so that the model gets `text`."""
        return text

    def mid_turn_reply(self, text: str) -> str:
        """What the hook prints at `mid_turn_event` so that the model reads `text`."""
        return text


def added_context(event: str, text: str) -> str:
    """A hook's reply that hands the model `text`, in the format of Claude Code and Codex."""
    return json.dumps({"hookSpecificOutput": {"hookEventName": event, "additionalContext": text}})
