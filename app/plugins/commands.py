"""What a person can ask about plugins. The CLI loads this for every verb."""

from typing import Literal

from crewline.runner.commands import Command
from crewline.runner.lazy import dataclass

State = Literal["starting", "running", "failed", "off"]


@dataclass(frozen=True)
class Fault:
    """A part of a plugin whose last call failed."""

    part: str
    cause: str
    at: float
    times: int
    """In a row."""


@dataclass(frozen=True)
class PluginState:
    name: str
    state: State
    about: str = ""
    """What it does, or why it is off."""
    faults: tuple[Fault, ...] = ()


@dataclass(frozen=True)
class ListPlugins(Command[tuple[PluginState, ...]]):
    """Show every plugin, and what is wrong with any."""


@dataclass(frozen=True)
class RestartPlugin(Command[PluginState]):
    """Stop a plugin and set it up again. Code that has been imported is not read again."""

    plugin: str
