"""Files that pass between an agent and whoever gives it work."""
