"""The `uptime` section of `config.yaml`."""

from pydantic import Field

from crewline.runner.settings import Section


class UptimeSettings(Section):
    alarm_command: str | None = None
    """A shell command for alarms that GitHub cannot carry."""
    keep_awake: bool = True
    """Whether to keep the machine from going to sleep by itself while agents work."""
    stall_seconds: float = Field(default=120, ge=1, le=86400)
    """How long a part may make no headway before the service counts as wedged."""
