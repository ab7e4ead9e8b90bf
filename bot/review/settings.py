"""The section `plugins.review`. Every start imports this, so it imports nothing slow."""

from typing import Literal

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt

from crewline.bot.review.github.settings import PullReviewSettings


class ReviewSettings(PullReviewSettings):
    threshold: Literal["critical", "major", "minor", "nit"] = "minor"
    """Findings of a lower severity are folded away."""
    cap: PositiveInt = 10
    """How many findings one review shows. The rest are folded away."""
    rules: list[str] = Field(default=["REVIEW.md", ".github/REVIEW.md"], max_length=4)
    """Files with a repository's rules for reviews. They are read from the base branch."""
    large_lines: PositiveInt = 800
    """A change with more lines to review is split among several agents."""
    large_files: PositiveInt = 30
    """So is one with more files to review."""
    modules: int = Field(default=6, ge=1, le=50)
    """The most module reviews that a large change is split into."""
    reproducers: NonNegativeInt = 10
    """How many reproducers one review runs, for the worst findings first."""
    reproducer_minutes: PositiveFloat = 5
    """How long one may take, after the repository's `setup`."""
    refute: bool = True
    """Whether a second integration, if one is configured, tries to refute unproven findings."""
