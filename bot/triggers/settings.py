"""The `schedules:` part of `config.yaml`."""

from typing import Annotated, Self

from pydantic import AfterValidator, Field, PositiveInt, model_validator

from crewline.bot.settings import RepositoryName, Request
from crewline.bot.triggers.cron import checked_expression, checked_zone
from crewline.runner.settings import Section


class Schedule(Section):
    cron: Annotated[str, AfterValidator(checked_expression)]
    """Minute, hour, day of month, month and day of week, in quotes: `"0 9 * * mon-fri"`."""
    timezone: Annotated[str, AfterValidator(checked_zone)] | None = None
    """Such as `Europe/Paris`. By default, this machine's."""
    request: Request
    """What to ask for. In a repository, it may hold commands as a comment does."""
    group: str | None = None
    """The standing group whose lead gets the request. Give this or `repository`."""
    repository: RepositoryName | None = None
    """As `owner/name`. Each run opens an issue there, unless `issue` is given."""
    issue: PositiveInt | None = None
    """The issue or pull request in which every run takes place."""
    title: Annotated[str, Field(min_length=1, max_length=200)] | None = None
    """For a new issue, before the date. By default, the schedule's id."""

    @model_validator(mode="after")
    def _has_one_place(self) -> Self:
        if (self.group is None) == (self.repository is None):
            raise ValueError("should have either a `group` or a `repository`")
        if self.group is not None and (self.issue or self.title):
            raise ValueError("`issue` and `title` go with a `repository`, not a `group`")
        if self.issue and self.title:
            raise ValueError("`title` is for a new issue, so leave out either it or `issue`")
        return self
