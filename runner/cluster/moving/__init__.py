"""Runners that are away, lost or drained, and groups that move between machines."""
