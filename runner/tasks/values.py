"""The answers to the commands on tasks."""

from crewline.runner.lazy import dataclass


@dataclass(frozen=True)
class Resolved:
    setting: str
    value: str | None
    """None leaves it to the CLI."""
    source: str
    """`request`, or its place in `config.yaml`, such as `roles.reviewer.model`."""


@dataclass(frozen=True)
class Explanation:
    role: str | None
    settings: tuple[Resolved, ...]
