"""Tries the sandbox, and says what to do if it does not start."""

import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from crewline.runner.errors import UserError
from crewline.runner.programs import FIX
from crewline.runner.sandbox.confinement import Confinement
from crewline.runner.sandbox.launcher import Sandbox

_WITHOUT = "set `sandbox: none` in config.yaml, so that agents run with your own rights"
_APPARMOR = """\
sudo tee /etc/apparmor.d/crewline-bwrap <<'EOF'
abi <abi/4.0>,
include <tunables/global>
profile crewline-bwrap "{bwrap}" flags=(unconfined) {{
  userns,
}}
EOF
sudo apparmor_parser -r /etc/apparmor.d/crewline-bwrap"""


@dataclass(frozen=True)
class Problem:
    cause: str
    fix: str


def sandbox_problem() -> Problem | None:
    """Start a real sandbox with its relay. Nothing is returned if that works."""
    if sys.platform != "linux":
        return Problem(
            "The sandbox needs bubblewrap, which runs only on Linux.",
            f"Run Crewline in a Linux virtual machine, or {_WITHOUT}.",
        )
    sandbox = Sandbox(enabled=True, private=())
    with tempfile.TemporaryDirectory() as folder:
        try:
            confinement = Confinement(Path(folder), sockets=Path(folder))
            launch = sandbox.launch(["/bin/sh", "-c", ":"], confinement)
            trial = subprocess.run(
                launch.argv,
                env=launch.env,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                errors="replace",
                timeout=20,
            )
        except UserError as error:
            return Problem(str(error), FIX)
        except subprocess.TimeoutExpired:
            return Problem("The sandbox did not start in 20 seconds.", "Try again at a lower load.")
    if trial.returncode == 0:
        return None
    output = trial.stderr.strip() or f"exit status {trial.returncode}"
    return explain(output, Path(sandbox.bubblewrap()).resolve(), _sysctl)


def explain(output: str, bwrap: Path, sysctl: Callable[[str], str | None]) -> Problem:
    """Tell from a failed start and the kernel's settings what is in the way."""
    if "-signal" in output:
        return Problem(
            "/usr/bin/env lacks --default-signal.", "Install GNU coreutils 8.31 or later."
        )
    if "relay" in output:
        return Problem(output, FIX)
    if sysctl("kernel.apparmor_restrict_unprivileged_userns") == "1":
        return Problem(
            f"AppArmor does not let bubblewrap use user namespaces ({output}).",
            _APPARMOR.format(bwrap=bwrap),
        )
    for name, value in (
        ("kernel.unprivileged_userns_clone", 1),
        ("user.max_user_namespaces", 15000),
    ):
        if sysctl(name) == "0":
            return Problem(
                f"User namespaces are switched off ({output}).",
                f"echo {name}={value} | sudo tee /etc/sysctl.d/60-crewline.conf"
                " && sudo sysctl --system",
            )
    return Problem(
        f"bubblewrap cannot start here ({output}).",
        "In a container, allow namespaces (Docker: --security-opt seccomp=unconfined"
        " --security-opt apparmor=unconfined --security-opt systempaths=unconfined)."
        f" Otherwise {_WITHOUT}.",
    )


def _sysctl(name: str) -> str | None:
    try:
        return Path("/proc/sys", *name.split(".")).read_text().strip()
    except OSError:
        return None
