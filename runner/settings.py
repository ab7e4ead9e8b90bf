"""The runner's part of `config.yaml`."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, PositiveFloat


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True)


class IntegrationSettings(Section):
    command: list[str] | None = Field(default=None, min_length=1)
    """The program and its first arguments. By default, the CLI's usual name on PATH."""
    env: dict[str, str] = {}
    """Variables for the CLI. It inherits none from the service."""
    pass_env: list[str] = []
    """Names of the service's variables to forward."""
    read: list[str] = []
    """More folders that the sandbox may read."""
    model: str | None = None
    effort: str | None = None


class Defaults(Section):
    integration: str = "claude-code"
    timeout_minutes: PositiveFloat = 60
    """How long a task may run. Time spent waiting for a person does not count."""


class RunnerSettings(Section):
    sandbox: Literal["bubblewrap", "none"] = "bubblewrap"
    """With `none`, agents run with your own rights and ask before each action."""
    defaults: Defaults = Defaults()
    integrations: dict[str, IntegrationSettings] = {}
