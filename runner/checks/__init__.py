"""A repository's check command, run by the service on one exact commit."""
