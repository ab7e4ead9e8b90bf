"""The CLIs that agents run, each one module behind `Integration`."""

from crewline.runner.integrations.base import Integration
from crewline.runner.integrations.claude_code import ClaudeCode
from crewline.runner.integrations.codex import Codex
from crewline.runner.integrations.copilot import Copilot
from crewline.runner.integrations.opencode import OpenCode
from crewline.runner.integrations.pi import Pi
from crewline.runner.integrations.plain import Plain

KINDS: dict[str, Integration] = {
    "claude-code": ClaudeCode(),
    "codex": Codex(),
    "copilot": Copilot(),
    "opencode": OpenCode(),
    "pi": Pi(),
    "plain": Plain(),
}
