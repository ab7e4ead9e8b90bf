"""Supervised commands: an agent's jobs, and the services of `config.yaml`."""
