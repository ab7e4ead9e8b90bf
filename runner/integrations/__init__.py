"""The CLIs that agents run, each one module behind `Integration`."""

from crewline.runner.integrations.base import Integration
from crewline.runner.integrations.claude_code import ClaudeCode

KINDS: dict[str, Integration] = {
    "claude-code": ClaudeCode(),
}
