"""Who wants out of a sandbox."""

from dataclasses import dataclass
from typing import Literal

from crewline.runner.hosts import Address
from crewline.runner.values import Checkout


@dataclass(frozen=True)
class Visitor:
    what: Literal["agent", "job", "set-up", "check", "service", "shell"]
    group: str | None = None
    agent: str | None = None
    service: str | None = None
    checkout: Checkout | None = None
    """By default, its group's."""
    trusted: bool = True
    """False if it is known to run an outsider's code. Its group's workspace may say so too."""
    listens: bool = False
    """Its agent can be told how a decision went."""
    endpoints: tuple[Address, ...] = ()
    """What the user has configured for it, at whatever address."""
    hosts: tuple[str, ...] = ()
    """Rules for its model's provider."""
    quiet: tuple[str, ...] = ()
    """Rules for its CLI's telemetry and updates, which nobody is asked about."""
    quiet_once: tuple[str, ...] = ()
    """Hosts that count as such for their first request."""


@dataclass(frozen=True)
class Standing:
    """Where a visitor is at the moment of a request."""

    thread: str
    """Its top group, or its service. What is allowed once, or denied, holds for this."""
    place: str
    """The key of its repository, or else `thread`."""
    noun: Literal["repository", "group", "service"]
    label: str
    """What `place` is called."""
    group: str = ""
    agent: str = ""
    """Who is shown as asking. Nobody can, if this is empty."""
