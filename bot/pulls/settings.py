"""`plugins.pulls` in `config.yaml`."""

from pydantic import Field

from crewline.runner.settings import Section


class PullsSettings(Section):
    rounds: int = Field(3, ge=0, le=20)
    """How often one request's commits go back to the agent, for a failed check or a refusal."""
    follow_ups: int = Field(3, ge=0, le=20)
    """Rounds for CI, conflicts and a reviewer's findings, after each request, before it asks."""
    ci_wait_minutes: float = Field(10, gt=0, le=10_080)
    """How long a round for a failed check waits for the commit's other checks to end."""
    race_wait_minutes: float = Field(30, gt=0, le=10_080)
    """How long a race waits for the rest after an entrant last finished with a change."""
