"""What can be asked about who may join a hub."""

from crewline.runner.commands import Command
from crewline.runner.lazy import dataclass

NO_HUB = (
    "This Crewline is not a hub. In its config.yaml, set `cluster.url` to the address that other "
    "machines reach it by, such as tls://hub.example.com:4222, and restart it."
)


@dataclass(frozen=True)
class Invitation:
    runner: str
    url: str
    credential: str
    """For `crewline runner join`. Whoever has it can be that runner, until it is revoked."""


@dataclass(frozen=True)
class InviteRunner(Command[Invitation]):
    """Make the credential with which another machine joins this hub."""

    runner: str
    """A name for it: up to 24 lower-case letters, digits and `-`."""


@dataclass(frozen=True)
class RevokeRunner(Command[None]):
    """Disconnect a machine, and refuse its credential from now on.

    Its groups move, from their last checkpoints. Drain it first, and they lose nothing.
    """

    runner: str
