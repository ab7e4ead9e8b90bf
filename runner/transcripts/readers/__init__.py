"""From one record of a CLI to entries. A reader is pure, and skips what it does not know."""

from crewline.runner.transcripts.readers import claude_code, codex, copilot, opencode, pi
from crewline.runner.transcripts.readers.pieces import Reader

READERS: dict[str, Reader] = {
    "claude-code": claude_code.read,
    "codex": codex.read,
    "copilot": copilot.read,
    "opencode": opencode.read,
    "pi": pi.read,
}
