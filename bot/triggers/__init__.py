"""Work that starts without a comment: labels, schedules and issue forms."""
