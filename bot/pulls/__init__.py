"""The plugin `pulls`: from an agent's commits to a pull request with proof of its check."""
