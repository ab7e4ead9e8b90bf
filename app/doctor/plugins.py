"""Whether the plugins load and, if the service is running, how they fare there."""

from collections.abc import Iterator
from contextlib import suppress

from crewline.app.cli.client import execute
from crewline.app.config import Config
from crewline.app.doctor.findings import Finding, failed, passed
from crewline.app.home import Home
from crewline.app.plugins import loading
from crewline.app.plugins.commands import ListPlugins
from crewline.runner.errors import UserError


def check_plugins(home: Home, config: Config) -> Iterator[Finding]:
    live = {}
    with suppress(UserError):
        live = {each["name"]: each for each in execute(home, ListPlugins)}
    for name, section in config.plugins.sections().items():
        if not section.enabled:
            continue
        title, or_off = f"Plugin {name}", f"or set `plugins.{name}.enabled: false`."
        try:
            loading.load(name)
        except UserError as error:
            yield failed(title, str(error), f"Install or mend it in Crewline's Python, {or_off}")
            continue
        if faults := live.get(name, {}).get("faults"):
            causes = "\n".join(f"{fault['part']}: {fault['cause']}" for fault in faults)
            fix = f"See `crewline logs`. Then run `crewline plugin restart {name}`, {or_off}"
            yield failed(title, causes, fix)
        else:
            yield passed(title, live[name]["state"] if name in live else "loads")
