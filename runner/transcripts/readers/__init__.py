"""From one record of a CLI to entries. A reader is pure, and skips what it does not know."""
