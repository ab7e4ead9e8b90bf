"""Stopping all work at once, and taking it up again."""
