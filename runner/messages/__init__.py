"""Text on its way to agents: stored first, then pasted under an envelope."""
