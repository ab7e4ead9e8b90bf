"""What outlasts a release or a machine: migrating, backing up and restoring."""
