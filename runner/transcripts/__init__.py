"""Conversations, read in place from the files that each CLI keeps in its agent's home."""
