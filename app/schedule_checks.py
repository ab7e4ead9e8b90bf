"""What a schedule names elsewhere in `config.yaml` has to be there."""

from collections.abc import Iterator, Mapping

from crewline.app.config_checks import Fault
from crewline.bot.settings import GitHubSettings
from crewline.bot.triggers.settings import Schedule
from crewline.runner.names import unknown
from crewline.runner.settings import GroupSettings


def schedule_faults(
    schedules: Mapping[str, Schedule],
    groups: Mapping[str, GroupSettings],
    github: GitHubSettings | None,
) -> Iterator[Fault]:
    for name, schedule in schedules.items():
        at = ("schedules", name, "repository" if schedule.group is None else "group")
        about = f"The schedule `{name}`"
        if schedule.group is None:
            if github is None:
                yield Fault(at, f"{about} needs a GitHub App. Set one up, or give it a `group`.")
            elif not github.operators.users:
                yield Fault(at, f"{about} needs someone to answer to: `github.operators.users`.")
        elif schedule.group not in groups:
            cause = unknown("group", schedule.group, groups)
            yield Fault(at, f"{about} needs its group. {cause}")
        elif not groups[schedule.group].agents:
            yield Fault(at, f"{about} needs an agent in the group `{schedule.group}`.")
