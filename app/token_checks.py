"""A role that is given a token for `gh` has to be there."""

from collections.abc import Collection, Iterator

from crewline.app.config_checks import Fault
from crewline.bot.settings import GitHubSettings
from crewline.runner.names import unknown


def token_faults(roles: Collection[str], github: GitHubSettings | None) -> Iterator[Fault]:
    for role in github.role_tokens if github else ():
        if role not in roles:
            yield Fault(("github", "role_tokens", role), str(unknown("role", role, roles)))
