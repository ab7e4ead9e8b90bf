"""Turns a command and its confinement into a command line for bubblewrap."""

import os
import pwd
import shlex
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from crewline.runner import programs
from crewline.runner.errors import UserError
from crewline.runner.sandbox.confinement import PROXY_PORT, PROXY_SOCKET, Confinement, Launch
from crewline.runner.sandbox.enforcer import Enforcer
from crewline.runner.sandbox.environment import (
    CERTIFICATE_VARIABLES,
    base_environment,
    proxy_environment,
)
from crewline.runner.sandbox.indexes import Indexes, machine_indexes
from crewline.runner.sandbox.mounts import Access, Mounts
from crewline.runner.sandbox.processes import run_to_end
from crewline.runner.sandbox.system import show_system
from crewline.runner.sandbox.toolchains import PYTHON, Toolchains

_SCRATCH_HOME = "/tmp/home"
_NO_HOME = "/var/empty"

_ISOLATION = "--unshare-all --cap-drop ALL --die-with-parent"
_SCRATCH = f"--proc /proc --dev /dev --tmpfs /tmp --dir /var/tmp --dir {_SCRATCH_HOME}"

# Ctrl-C reaches every process of a pane. bubblewrap inherits "ignore" from here, and
# `env` undoes that for the program alone, which a shell is not allowed to do.
_IGNORE_KEYS = ("/bin/sh", "-c", "trap '' INT QUIT; exec \"$@\"", "sh")
_RESTORE_KEYS = 'exec /usr/bin/env --default-signal=INT,QUIT /bin/sh -c \'exec "$@"\' sh "$@"'

# socat logs "listening on" once it does. It connects anew for each client and tries for five
# seconds, so a restart of the service goes unnoticed. The socket is named from its own folder,
# whose path may hold characters that socat reads as syntax. It sets its own handler for Ctrl-C
# even when told to ignore that, so the signal is blocked.
_RELAY = """\
relay() {{
  (trap '' PIPE; cd {folder} && /usr/bin/env --block-signal=INT,QUIT {socat} -d -d -t 3600 \
"TCP4-LISTEN:$1,bind=127.0.0.1,fork,reuseaddr,nodelay,backlog=128" \
"UNIX-CONNECT:$2,retry=50,interval=0.1" </dev/null 2>&1 >/dev/null &) | {{
    while read -r line; do case $line in *'listening on'*) exit 0;; esac; log="$log $line"; done
    echo "The sandbox's relay for port $1 did not start:$log" >&2; exit 1
  }}
}}"""


class Sandbox:
    def __init__(
        self, enabled: bool, private: Sequence[Path], enforcer: Enforcer | None = None
    ) -> None:
        """`private` folders never show, apart from what a confinement names inside them."""
        self.enabled = enabled
        self.enforcer = enforcer
        self._private = [folder.resolve() for folder in private]
        self._homes = _user_homes()
        self._env = base_environment()
        self._bases: dict[tuple[str, ...], Mounts] = {}

    def launch(self, argv: Sequence[str], confinement: Confinement) -> Launch:
        """The command line and environment that run `argv`. `UserError` if something is missing."""
        launch = self._launch(argv, confinement)
        if not (self.enforcer and confinement.name):
            return launch
        writable = (confinement.workdir, confinement.home, *confinement.write)
        return self.enforcer.admit(confinement.name, launch, filter(None, writable))

    def release(self, name: str) -> str | None:
        """Once what was launched by that name has ended. Answers with the limit that ended it."""
        return self.enforcer.release(name) if self.enforcer else None

    def _launch(self, argv: Sequence[str], confinement: Confinement) -> Launch:
        start = confinement.start_in or confinement.workdir
        if not self.enabled:
            env = {**self._env, "HOME": str(confinement.home or _NO_HOME), **confinement.env}
            program = _find(argv[0], env["PATH"], start)
            enter = ("/bin/sh", "-c", 'cd "$0" && exec "$@"', str(start))
            return Launch((*enter, str(program), *argv[1:]), env)

        env = {**self._env, "HOME": str(confinement.home or _SCRATCH_HOME)}
        ports = dict(confinement.ports)
        if confinement.sockets:
            if PROXY_PORT in ports:
                raise UserError(
                    f"Port {PROXY_PORT} is the sandbox's own. Serve the model on another."
                )
            ports[PROXY_PORT] = PROXY_SOCKET
            env |= proxy_environment(PROXY_PORT) | self._indexes.env
        env |= confinement.env

        program = _find(argv[0], env["PATH"], start)
        mounts = self._mounts(program, confinement, env)
        relays = self._relays(confinement.sockets, ports) if confinement.sockets else []
        files = self._indexes.files if confinement.sockets else {}
        writes = [f"printf %s {shlex.quote(text)} >{path}" for path, text in files.items()]
        bounds = self.enforcer.preamble() if self.enforcer else []
        return Launch(
            (
                *_IGNORE_KEYS,
                self.bubblewrap(),
                *_ISOLATION.split(),
                *_SCRATCH.split(),
                *(word for path in files for word in ("--dir", str(Path(path).parent))),
                *mounts.arguments(),
                *("--chdir", str(start), "--"),
                *("/bin/sh", "-c", "\n".join([*writes, *bounds, *relays, _RESTORE_KEYS]), "sh"),
                str(program),
                *argv[1:],
            ),
            env,
        )

    async def run(
        self,
        argv: Sequence[str],
        confinement: Confinement,
        *,
        stdin: bytes = b"",
        timeout: float = 60,
    ) -> subprocess.CompletedProcess[bytes]:
        """Run to the end. On `TimeoutError` or `TooLarge` output, nothing is left running."""
        return await run_to_end(self.launch(argv, confinement), stdin=stdin, timeout=timeout)

    def bubblewrap(self) -> str:
        """The path of the `bwrap` in use."""
        return self._tool("bwrap")

    @cached_property
    def _indexes(self) -> Indexes:
        return machine_indexes()

    def _mounts(self, program: Path, confinement: Confinement, env: Mapping[str, str]) -> Mounts:
        mounts = self._base(env).copy()
        home = (confinement.home,) if confinement.home else ()
        sockets = (confinement.sockets,) if confinement.sockets else ()
        # Drivers look their devices up in /sys.
        drivers = (Path("/sys"),) if confinement.devices else ()
        for access, paths in (
            (Access.READ, (*confinement.read, *sockets, *drivers)),
            (Access.WRITE, (*confinement.write, *home)),
            (Access.WRITE if confinement.workdir_writable else Access.READ, (confinement.workdir,)),
            (Access.DEVICE, confinement.devices),
        ):
            for path in paths:
                if not path.is_absolute() or not os.access(path, os.F_OK):
                    raise UserError(f"The sandbox cannot be given {path}: no such absolute path.")
                mounts.show(path, access)
        # An agent could point a link or a first line of its own at any file of the user's.
        if not any(map(program.is_relative_to, (confinement.workdir, *home, *confinement.write))):
            Toolchains(mounts, self._homes).add_program(program)
        for path in confinement.masked:
            _mask(mounts, path, confinement.workdir)
        for folder in self._private:
            if os.access(folder, os.F_OK):
                mounts.hide(folder)
        return mounts

    def _base(self, env: Mapping[str, str]) -> Mounts:
        """The system and the toolchains, worked out once, and again after `doctor --fix`."""
        certificates = [env[name] for name in CERTIFICATE_VARIABLES if name in env]
        key = (env["PATH"], str(programs.last_change()), *certificates)
        if key not in self._bases:
            mounts = Mounts()
            show_system(mounts)
            for home in filter(mounts.shows, self._homes):
                mounts.hide(home)
            toolchains = Toolchains(mounts, self._homes)
            for folder in self._public_paths(env["PATH"]):
                toolchains.add_search_folder(folder)
            toolchains.add_program(PYTHON)
            if socat := shutil.which("socat", path=self._env["PATH"]):
                toolchains.add_program(Path(socat))
            homes = [self._env.get(name, "") for name in ("RUSTUP_HOME", "JAVA_HOME")]
            for path in self._public_paths(*homes, *certificates):
                toolchains.add_tree(path)
            self._bases[key] = mounts
        return self._bases[key]

    def _public_paths(self, *lists: str) -> list[Path]:
        paths = [Path(entry) for entries in lists for entry in entries.split(os.pathsep)]
        return [
            path
            for path in paths
            if path.is_absolute()
            and os.access(path, os.R_OK)
            and not any(map(path.resolve().is_relative_to, self._private))
        ]

    def _relays(self, sockets: Path, ports: Mapping[int, str]) -> list[str]:
        socat = self._tool("socat")
        return [
            _RELAY.format(folder=shlex.quote(str(sockets)), socat=shlex.quote(socat)),
            *(f"relay {port:d} {shlex.quote(name)} || exit 125" for port, name in ports.items()),
        ]

    def _tool(self, name: str) -> str:
        # Ubuntu's AppArmor allows bubblewrap by its path, so the system's own comes first.
        if found := shutil.which(name, path=f"/usr/bin{os.pathsep}{self._env['PATH']}"):
            return found
        raise UserError(
            f"The sandbox needs `{name}`, which is not installed. Run `{programs.FIX}`."
        )


def _find(name: str, search_path: str, workdir: Path) -> Path:
    found = shutil.which(workdir / name if "/" in name else name, path=search_path)
    if found is None:
        where = "is not an executable file" if "/" in name else "is not on PATH"
        raise UserError(f"The program `{name}` {where}.")
    return Path(found).absolute()


def _mask(mounts: Mounts, path: Path, workdir: Path) -> None:
    real = Path(os.path.realpath(path))
    if path.is_relative_to(workdir) and (
        real.is_symlink() or workdir.resolve() not in real.parents
    ):
        name = path.relative_to(workdir)
        raise UserError(f"`{name}` cannot be hidden: it is a link that leaves the workspace.")
    if real.exists() or (mounts.writable(real) and real.parent.is_dir()):
        mounts.hide(real)


def _user_homes() -> list[Path]:
    homes = {Path.home().resolve()}
    with suppress(KeyError):
        homes.add(Path(pwd.getpwuid(os.getuid()).pw_dir).resolve())
    return sorted(homes - {Path("/")})
