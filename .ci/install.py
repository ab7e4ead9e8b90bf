"""Install what a `make` target needs into .venv and .tools, without root: install.py PURPOSE

With --python-only it leaves out the programs. It runs before there is a venv, so it uses the
standard library alone.
"""

import fcntl
import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

if sys.version_info < (3, 11):  # noqa: UP036
    sys.exit("Crewline needs Python 3.11 or later. Name one: make PYTHON=python3.12 …")

import tomllib

Pins = dict[str, dict[str, Any]]

ROOT = Path(__file__).resolve().parents[1]
VENV = ROOT / ".venv"
PYTHON = VENV / "bin" / "python"
CONSTRAINTS = ROOT / "constraints.txt"
TOOLS = ROOT / ".tools"
BIN = TOOLS / "bin"

EXTRAS = {"run": "", "demo": "[demo]", "test": "[dev]"}  # each purpose includes those before it
# The headless shell opens a page in a third of the time.
BROWSERS = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")


def main(purpose: str, *, python_only: bool) -> None:
    pins = tomllib.loads((ROOT / ".ci" / "pins.toml").read_text())
    BIN.mkdir(parents=True, exist_ok=True)
    with (TOOLS / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        install_venv(purpose)
        if purpose == "test":
            link_packages_for_mypy()
        if python_only:
            return
        install_programs(needed(pins["conda"], purpose), purpose)
        install_apt_packages(needed(pins["apt"], purpose), purpose)
        install_npm_packages(needed(pins["npm"], purpose))
        if purpose == "test":
            install_chromium()


def includes(purpose: str, other: str) -> bool:
    return list(EXTRAS).index(purpose) >= list(EXTRAS).index(other)


def needed(pins: Pins, purpose: str) -> Pins:
    return {
        name: pin
        for name, pin in pins.items()
        if includes(purpose, pin["for"]) and pin.get("only", sys.platform) == sys.platform
    }


def install_venv(purpose: str) -> None:
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    inputs = [str(ROOT), project["project"], project["tool"]["setuptools"], CONSTRAINTS.read_text()]
    digest = hashlib.sha256(repr(inputs).encode()).hexdigest()[:16]
    stamps = [VENV / f"installed-{other}-{digest}" for other in EXTRAS if includes(other, purpose)]
    if any(stamp.exists() for stamp in stamps):
        return
    say("the Python packages into .venv")
    if not (VENV / "bin" / "pip").exists():
        run(sys.executable, "-m", "venv", VENV)
    run(
        PYTHON, "-m", "pip", "install", "-q", "--disable-pip-version-check", "-c", CONSTRAINTS, "uv"
    )
    # The tests compile what they import, which is a small part of what is installed.
    compiled = [] if purpose == "test" else ["--compile-bytecode"]
    install_python_packages(*compiled, "--editable", f".{EXTRAS[purpose]}")
    for outdated in VENV.glob("installed-*"):
        outdated.unlink()
    stamps[0].touch()


def install_python_packages(*arguments: str) -> None:
    options = ["-q", "--python", str(PYTHON), "-c", CONSTRAINTS.name]
    run(PYTHON, "-m", "uv", "pip", "install", *options, *arguments)


def link_packages_for_mypy() -> None:
    """mypy cannot follow the editable install's mapping of folders to package names."""
    for package in ("app", "bot", "runner"):
        link(VENV / "typing" / "crewline" / package, ROOT / package)


def install_programs(pins: Pins, purpose: str) -> None:
    # The machine's own come first: Ubuntu's AppArmor, for one, allows bubblewrap by its path.
    missing = {name: pin for name, pin in pins.items() if not machine_has(pin, purpose)}
    prefixes = {name: TOOLS / "conda" / f"{name}-{pin['version']}" for name, pin in missing.items()}
    if absent := [name for name in missing if not (prefixes[name] / "complete").exists()]:
        say(f"{', '.join(absent)} into .tools")
        install_python_packages("py-rattler")
        pairs = [(f"{name}=={pins[name]['version']}", prefixes[name]) for name in absent]
        run(PYTHON, ROOT / ".ci" / "conda.py", *(str(word) for pair in pairs for word in pair))
        for name in absent:
            (prefixes[name] / "complete").touch()
    for name, pin in pins.items():
        for command in pin["commands"]:
            if name in missing:
                link(BIN / command, prefixes[name] / "bin" / command)
            elif includes(purpose, pin.get("least_for", purpose)):
                (BIN / command).unlink(missing_ok=True)


def install_apt_packages(pins: Pins, purpose: str) -> None:
    if not shutil.which("apt-get"):
        from_conda = {name: pin | {"version": f"{pin['conda']}.*"} for name, pin in pins.items()}
        install_programs(from_conda, purpose)
        return
    for name, pin in pins.items():
        if machine_has(pin, purpose):
            for command in pin["commands"]:
                (BIN / command).unlink(missing_ok=True)
            continue
        prefix = TOOLS / "apt" / name
        if not (prefix / "complete").exists():
            say(f"{name} into .tools")
            shutil.rmtree(prefix, ignore_errors=True)
            prefix.mkdir(parents=True)
            # As root, apt would hand the download to a user who cannot write here.
            run("apt-get", "download", "-qq", "-o", "APT::Sandbox::User=root", name, cwd=prefix)
            (package,) = prefix.glob("*.deb")
            run("dpkg", "-x", package, prefix)
            package.rename(prefix / "complete")
        for command in pin["commands"]:
            link(BIN / command, next(prefix.glob(f"usr/*bin/{command}")))


def machine_has(pin: dict[str, Any], purpose: str) -> bool:
    paths = [path for command in pin["commands"] if (path := on_machine(command))]
    if len(paths) < len(pin["commands"]):
        return False
    if "least" not in pin or not includes(purpose, pin.get("least_for", purpose)):
        return True
    answer = subprocess.run([paths[0], pin.get("ask", "--version")], capture_output=True, text=True)
    return bool([int(number) for number in re.findall(r"\d+", answer.stdout)] >= pin["least"])


def on_machine(command: str) -> str | None:
    folders = [folder for folder in os.get_exec_path() if Path(folder).resolve() != BIN]
    return shutil.which(command, path=os.pathsep.join(folders))


def install_npm_packages(pins: Pins) -> None:
    if absent := [name for name, pin in pins.items() if npm_version(name) != pin["version"]]:
        say(f"{', '.join(absent)} into .tools")
        manifest = {
            "dependencies": {name: pin["version"] for name, pin in pins.items()},
            # A CLI's install script puts its binary in place.
            "allowScripts": {name: True for name, pin in pins.items() if "commands" in pin},
        }
        (TOOLS / "package.json").write_text(json.dumps(manifest, indent=2))
        quiet = ["--no-audit", "--no-fund", "--no-update-notifier", "--loglevel=error"]
        run("npm", "install", "--prefix", TOOLS, "--no-package-lock", *quiet)
    for pin in pins.values():
        for command in pin.get("commands", []):
            link(BIN / command, TOOLS / "node_modules" / ".bin" / command)


def npm_version(name: str) -> str | None:
    manifest = TOOLS / "node_modules" / name / "package.json"
    return json.loads(manifest.read_bytes())["version"] if manifest.exists() else None


def install_chromium() -> None:
    """conda-forge has no Chromium, so a machine without one gets Playwright's."""
    if browser := next(filter(None, map(on_machine, BROWSERS)), None):
        link(BIN / "chromium", Path(browser))
    if (BIN / "chromium").exists():
        return
    say("Chromium with Playwright")
    if subprocess.run([PYTHON, "-m", "playwright", "install", "--no-shell", "chromium"]).returncode:
        print("No Chromium: browser tests will be skipped until one is on PATH.", file=sys.stderr)
        return
    locate = (
        "from playwright.sync_api import sync_playwright\n"
        "with sync_playwright() as playwright: print(playwright.chromium.executable_path)"
    )
    link(BIN / "chromium", Path(subprocess.check_output([PYTHON, "-c", locate], text=True).strip()))


def link(path: Path, target: Path) -> None:
    """Replace the link in one step, since a running test or demo may be using it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    fresh = path.with_name(f".{path.name}.new")
    fresh.unlink(missing_ok=True)
    fresh.symlink_to(
        os.path.relpath(target, path.parent) if target.is_relative_to(ROOT) else target
    )
    fresh.replace(path)


def say(what: str) -> None:
    print(f"Installing {what}…", file=sys.stderr)


def run(*argv: str | Path, cwd: Path = ROOT) -> None:
    path = os.pathsep.join([str(BIN), *os.get_exec_path()])
    if subprocess.run(argv, cwd=cwd, env=os.environ | {"PATH": path}).returncode:
        sys.exit(f"Installing failed at: {' '.join(map(str, argv))}")


if __name__ == "__main__":
    main(sys.argv[1], python_only="--python-only" in sys.argv)
