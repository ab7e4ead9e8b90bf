"""`plugins.pulls` in `config.yaml`."""

from pydantic import Field

from crewline.runner.settings import Section


class PullsSettings(Section):
    rounds: int = Field(3, ge=0, le=20)
    """How often one request's commits go back to the agent, for a failed check or a refusal."""
