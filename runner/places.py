"""Where the runner keeps things."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Places:
    home: Path
    """Holds `config.yaml`, `instructions/` and the user's own `skills/`."""
    state: Path
    runtime: Path
    """Short, because a socket's path ends at 108 bytes."""
    joined_as: str | None = None
    """This machine's name, if it has joined a hub."""

    @property
    def texts(self) -> Path:
        """Holds the instruction files and skills. A joined machine has the hub's."""
        return self.state / "hub-texts" if self.joined_as else self.home

    @property
    def database(self) -> Path:
        return self.state / "crewline.db"

    @property
    def tmux_socket(self) -> Path:
        return self.runtime / "tmux"

    @property
    def mirrors(self) -> Path:
        return self.state / "mirrors"

    @property
    def workspaces(self) -> Path:
        return self.state / "workspaces"

    @property
    def agents(self) -> Path:
        return self.state / "agents"

    @property
    def outputs(self) -> Path:
        return self.state / "outputs"

    @property
    def profiles(self) -> Path:
        return self.state / "profiles"
