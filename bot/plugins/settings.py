"""The `plugins:` part of `config.yaml`, and what is known of Crewline's own before they load.

To add one of its own: an entry point in pyproject.toml, a field of `PluginsSettings` whose type
has its `Settings` and `Switch` as bases, its forms in `OWN_VERBS`, and its commands in
`OWN_COMMANDS`. Every start imports this module, so those come from ones that import nothing slow.
"""

from typing import Any

from pydantic import ConfigDict, Field

from crewline.bot.pulls.commands import AskForPull, GetPull, ListPulls
from crewline.bot.pulls.settings import PullsSettings
from crewline.bot.review.commands import CancelReview, GetReview, ReviewBranch
from crewline.bot.review.settings import ReviewSettings
from crewline.runner.settings import Id, Section

OWN_VERBS: dict[str, tuple[str, ...]] = {
    "review": ("review [focus]",),
    "pulls": (
        "pr [request]",
        "fix [request]",
        "race <targets> <request>",
        "pick <n>",
    ),
}
"""While a plugin is not running, a line with one of its forms is told so, and is no request."""

OWN_COMMANDS: dict[type, str] = {
    **dict.fromkeys((ReviewBranch, GetReview, CancelReview), "review"),
    **dict.fromkeys((AskForPull, GetPull, ListPulls), "pulls"),
}
"""The plugin that answers each. The command waits for it to start, or is told why it is off."""

EVERYDAY_VERBS = ("fix",)
"""They begin many a plain request, which such a line then remains."""


class Switch(Section):
    enabled: bool = True
    """With `false` the plugin is not loaded, and its tasks wait."""


class OtherPlugin(Switch):
    """The rest of its section is checked with the plugin's own model."""

    model_config = ConfigDict(extra="allow")


class Pulls(PullsSettings, Switch):
    pass


class Review(ReviewSettings, Switch):
    pass


class PluginsSettings(Section):
    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[Id, OtherPlugin] = Field(init=False)

    pulls: Pulls = Pulls()
    """The pull request maker: `/crew pr`."""
    review: Review = Review()
    """The reviewer: `/crew review` and `crewline review`."""

    def sections(self) -> dict[str, Switch]:
        return dict(self)


def given(section: Switch) -> dict[str, Any]:
    """What the plugin's own model is filled from."""
    return section.model_dump(exclude={"enabled"}, exclude_unset=True)
