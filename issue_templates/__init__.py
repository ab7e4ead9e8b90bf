"""GitHub issue forms."""
