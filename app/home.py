"""The folder that holds one Crewline's configuration and state, and how it is found."""

import hashlib
import os
import secrets
import shlex
import stat
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from crewline.runner.errors import UserError
from crewline.runner.files import create_file, replace_file
from crewline.runner.places import Places

FOLDER = ".crewline"
SCHEMA_FILE = "config.schema.json"

STARTER_CONFIG = f"""\
# Crewline's settings. Set-up adds the `github` section, and keeps your comments.
# The lines below show the defaults. Every setting is in docs/reference/settings.md.
# yaml-language-server: $schema={SCHEMA_FILE}

# server:
#   port: 7433

# defaults:
#   integration: claude-code
#   timeout_minutes: 60
"""


@dataclass(frozen=True)
class Home:
    root: Path

    def __post_init__(self) -> None:
        # The runtime folder is named after the path, so every spelling of it must agree.
        object.__setattr__(self, "root", self.root.expanduser().resolve())

    @classmethod
    def find(cls) -> Self:
        """`CREWLINE_HOME`, else the nearest registered `.crewline/`, else the user's own."""
        if chosen := os.environ.get("CREWLINE_HOME"):
            return cls(Path(chosen))
        return next((home for home in cls.nearby() if home.registered), cls.default())

    @classmethod
    def default(cls) -> Self:
        return cls(Path.home() / FOLDER)

    @classmethod
    def nearby(cls) -> list[Self]:
        """Each `.crewline/` at or above the working directory, nearest first."""
        here = Path.cwd()
        return [cls(up / FOLDER) for up in (here, *here.parents) if os.access(up / FOLDER, os.X_OK)]

    @property
    def id(self) -> str:
        return hashlib.sha256(os.fsencode(self.root)).hexdigest()[:12]

    @property
    def config_file(self) -> Path:
        return self.root / "config.yaml"

    @property
    def schema_file(self) -> Path:
        return self.root / SCHEMA_FILE

    @property
    def state(self) -> Path:
        """May be a link to a local disk. The sandbox needs to know the real place."""
        return (self.root / "state").resolve()

    @property
    def keys(self) -> Path:
        return self.state / "keys"

    @property
    def database(self) -> Path:
        return Places(self.root, self.state, self.runtime).database

    @property
    def pid_file(self) -> Path:
        return self.state / "service.pid"

    @property
    def url_file(self) -> Path:
        return self.state / "service.url"

    @property
    def supervisor_file(self) -> Path:
        return self.state / "supervisor.pid"

    @property
    def incidents_file(self) -> Path:
        return self.state / "incidents.json"

    @property
    def alarm_file(self) -> Path:
        return self.state / "alarm-command"

    @property
    def environment_file(self) -> Path:
        return self.state / "environment.json"

    @property
    def log_file(self) -> Path:
        return self.state / "service.log"

    @property
    def audit_file(self) -> Path:
        return self.state / "audit.log"

    @property
    def restoring_file(self) -> Path:
        """There while a restore has moved some files and not yet the others."""
        return self.state / "restoring"

    @property
    def token_file(self) -> Path:
        return self.keys / "token"

    @property
    def broker_folder(self) -> Path:
        """On a hub: the running broker's files, which are all made anew from `hub_keys_file`."""
        return self.state / "broker"

    @property
    def hub_keys_file(self) -> Path:
        """On a hub: its certificate authority, and its runners' credentials."""
        return self.keys / "hub.json"

    @property
    def runner_credential_file(self) -> Path:
        """There once this machine has joined a hub."""
        return self.keys / "runner"

    @property
    def runtime(self) -> Path:
        # Not TMPDIR or XDG_RUNTIME_DIR: they differ between shells, and the second is removed at
        # logout, while agents go on.
        return Path("/tmp").resolve() / f"crewline-{os.getuid()}-{self.id}"

    @property
    def places(self) -> Places:
        """Makes the runtime folder, and refuses one that someone else could have prepared."""
        self.runtime.mkdir(mode=0o700, exist_ok=True)
        found = self.runtime.lstat()
        if not stat.S_ISDIR(found.st_mode) or found.st_uid != os.getuid() or found.st_mode & 0o077:
            raise UserError(
                f"{self.runtime} holds the agents' sockets, so it must be a folder of yours with"
                " mode 0700. It is not. Remove it, and Crewline makes a new one."
            )
        return Places(home=self.root, state=self.state, runtime=self.runtime)

    @property
    def exists(self) -> bool:
        return self.state.is_dir()

    def create(self) -> Self:
        """Make whatever is missing, and overwrite nothing."""
        self.root.mkdir(parents=True, exist_ok=True)
        link = self.root / "state"
        if link.is_symlink() and not link.exists():
            raise UserError(f"{link} is a link to {self.state}, which does not exist.")
        for folder in (self.state, self.keys):
            folder.mkdir(mode=0o700, exist_ok=True)
            folder.chmod(0o700)
        create_file(self.state / ".gitignore", "*\n")
        if not os.path.lexists(self.config_file):
            from crewline.app.config_schema import schema_text

            create_file(self.schema_file, schema_text(), 0o644)
            create_file(self.config_file, STARTER_CONFIG, 0o644)
        create_file(self.token_file, secrets.token_urlsafe(32) + "\n")
        return self

    def token(self) -> str:
        """The bearer token of the portal and the API."""
        if not self.token_file.exists():
            self.create()
        if token := self.token_file.read_text().strip():
            return token
        raise UserError(
            f"The token file is empty. Run `rm {shlex.quote(str(self.token_file))}` for a new one."
        )

    def register(self) -> None:
        """Let `find` choose this home. Both halves of the proof must match.

        The path alone would not do: a repository that is cloned to where a registered one used to
        be must not inherit its standing.
        """
        ours, users = self._proofs
        create_file(ours, secrets.token_hex(16))
        users.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        replace_file(users, ours.read_text())

    @property
    def registered(self) -> bool:
        ours, users = self._proofs
        try:
            proof = users.read_bytes()
            return ours.stat().st_size == len(proof) and ours.read_bytes() == proof
        except OSError:
            return False

    @property
    def _proofs(self) -> tuple[Path, Path]:
        return self.state / "registration", Path.home() / ".local/state/crewline/homes" / self.id
