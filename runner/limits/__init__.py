"""Keeping work within the machine's memory, processes and disk, and the past within its days."""
