"""How far set-up has come. The page and the terminal both show this."""

from dataclasses import dataclass, field
from typing import Literal

from crewline.app.setup.package_hosts import PackageHost
from crewline.runner.sandbox import Problem

StepName = Literal["sandbox", "app", "install", "operator", "control", "login", "hosts", "ring"]

UNSANDBOXED = (
    "Agents then run with your own rights. They can read whatever you can, the App's key and your"
    " SSH keys included, and text in an issue may talk them into it. They ask before each action,"
    " and that is all that holds them back. This writes `sandbox: none` to `config.yaml`."
)

ABOUT_HOSTS = (
    "Agents reach their model, and you are asked about any other host. Allow your package managers'"
    " hosts now, so that installing needs no asking. They go to `network.allow` in `config.yaml`,"
    " and hold for outsiders' pull requests too."
)

FIRST_COMMANDS = {
    "/crew explain how this project is laid out": "Puts an agent to work",
    "/crew status": "Shows what it is doing",
    "/crew help": "Lists the commands",
}


@dataclass(frozen=True)
class AppFacts:
    name: str
    owner: str | None
    install_url: str
    new_repository_url: str


@dataclass(frozen=True)
class AgentFacts:
    integration: str
    login_command: str
    logged_in: bool
    problem: str | None
    choices: tuple[str, ...]
    """The integrations that could be the default, this one included."""


@dataclass(frozen=True)
class Account:
    id: int
    login: str
    name: str | None
    url: str


@dataclass(frozen=True)
class Step:
    name: StepName
    number: int
    title: str
    outcome: str | None
    """What came of it, once it is done."""


@dataclass
class Progress:
    agent: AgentFacts
    sandbox: Problem | None = None
    """Why the sandbox cannot start, unless the user has chosen to do without."""
    trouble: str | None = None
    """Why GitHub could not be asked about the configured App."""
    app: AppFacts | None = None
    repositories: int = 0
    private_repositories: list[str] = field(default_factory=list)
    operators: str | None = None
    owner_operates: bool = True
    control: str | None = None
    control_problem: str | None = None
    test_issue: str | None = None
    guarded: bool = True
    allowed_hosts: int | None = None
    """None until the user has been asked."""
    package_hosts: list[PackageHost] = field(default_factory=list)
    """Looked for only at their step."""

    @property
    def steps(self) -> list[Step]:
        agent, app, count = self.agent, self.app, self.repositories
        rows: list[tuple[StepName, str, object, str]] = [
            ("sandbox", "Get the sandbox working", False, ""),
            (
                "app",
                "Reach your GitHub App" if self.trouble else "Create your GitHub App",
                app and not self.trouble,
                self._about_app(),
            ),
            (
                "install",
                "Install it",
                count,
                f"On {count} repositor{'y' if count == 1 else 'ies'}.",
            ),
            ("operator", "Say who commands it", self.operators, f"Only {self.operators}."),
            ("control", "Choose a control repository", self.control, f"`{self.control}`"),
            (
                "login",
                "Log the agent in",
                agent.logged_in and not agent.problem,
                f"`{agent.integration}` has a login.",
            ),
            (
                "hosts",
                "Choose the hosts that agents may reach",
                self.allowed_hosts is not None or self.test_issue,
                f"Their model and {self.allowed_hosts or 'no'} more. You are asked about others.",
            ),
            ("ring", "Ring your phone", self.test_issue, "The bot has mentioned you."),
        ]
        needless = {
            "sandbox": not self.sandbox,
            "operator": self.owner_operates,
            "hosts": not self.guarded,
        }
        shown = [row for row in rows if not needless.get(row[0])]
        return [
            Step(name, number, title, outcome if done else None)
            for number, (name, title, done, outcome) in enumerate(shown, 0 if self.sandbox else 1)
        ]

    @property
    def current(self) -> StepName | None:
        return next((step.name for step in self.steps if step.outcome is None), None)

    def _about_app(self) -> str:
        if self.app is None:
            return ""
        about = f"`{self.app.name}` belongs to {self.app.owner or 'an enterprise'}"
        return f"{about} and obeys nobody else." if self.owner_operates else f"{about}."
