"""A clone over time: snapshots between turns, undoing a task, and freeing it at the end."""
