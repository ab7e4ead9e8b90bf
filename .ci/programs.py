"""Install the programs that a `make` target needs into .tools: programs.py PURPOSE

install.py runs this in the venv, since it uses what is behind `crewline doctor --fix`.
"""

import json
import os
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

from crewline.runner.errors import UserError
from crewline.runner.programs.pins import PINS, Pin, cli_pins, read_pins
from crewline.runner.programs.shelf import Shelf, install_npm_packages

PINS_FILE = Path(__file__).resolve().with_name("pins.toml")
TOOLS = Shelf(PINS_FILE.parents[1] / ".tools")
MACHINES_PATH = os.pathsep.join(
    folder for folder in os.get_exec_path() if Path(folder).resolve() != TOOLS.bin
)
# The headless shell opens a page in a third of the time.
BROWSERS = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")


def main(purpose: str) -> None:
    pins = needed(purpose)
    for pin in pins:
        # The demo needs only some npm, to fetch a schema. The agents' CLIs need a recent Node.js.
        any_will_do = pin.name == "nodejs" and purpose == "demo"
        if pin.source == "conda" and (not any_will_do or pin.lacking(MACHINES_PATH)):
            install_program(pin)
    install_from_npm([pin for pin in pins if pin.source == "npm"])
    if purpose == "test":
        install_chromium()


def needed(purpose: str) -> list[Pin]:
    pins = PINS | cli_pins() | read_pins(PINS_FILE)
    lists = tomllib.loads(PINS_FILE.read_text())["purposes"]
    names = {"run": lists["run"], "demo": lists["run"] + lists["demo"], "test": pins}[purpose]
    return [pin for pin in pins.values() if pin.name in names]


def install_program(pin: Pin) -> None:
    # The machine's own come first: Ubuntu's AppArmor, for one, allows bubblewrap by its path.
    if pin.look_for(MACHINES_PATH).will_do:
        for command in pin.commands:
            (TOOLS.bin / command).unlink(missing_ok=True)
        return
    if not TOOLS.has(pin):
        say(f"{pin.name} into .tools")
    TOOLS.install(pin)


def install_from_npm(pins: list[Pin]) -> None:
    if absent := [pin.name for pin in pins if npm_version(pin.name) != pin.version]:
        say(f"{', '.join(absent)} into .tools")
        install_npm_packages(pins, TOOLS.folder, TOOLS.bin)
    for pin in pins:
        for command in pin.commands:
            TOOLS.link(command, TOOLS.folder / "node_modules/.bin" / command)


def npm_version(name: str) -> str | None:
    manifest = TOOLS.folder / "node_modules" / name / "package.json"
    return json.loads(manifest.read_bytes())["version"] if manifest.exists() else None


def install_chromium() -> None:
    """conda-forge has no Chromium, so a machine without one gets Playwright's."""
    browsers = (shutil.which(name, path=MACHINES_PATH) for name in BROWSERS)
    if browser := next(filter(None, browsers), None):
        TOOLS.link("chromium", Path(browser))
    if (TOOLS.bin / "chromium").exists():
        return
    say("Chromium with Playwright")
    command = [sys.executable, "-m", "playwright", "install", "--no-shell", "chromium"]
    if subprocess.run(command).returncode:
        print("No Chromium: browser tests will be skipped until one is on PATH.", file=sys.stderr)
        return
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        TOOLS.link("chromium", Path(playwright.chromium.executable_path))


def say(what: str) -> None:
    print(f"Installing {what}…", file=sys.stderr)


if __name__ == "__main__":
    try:
        main(sys.argv[1])
    except UserError as error:
        sys.exit(str(error))
