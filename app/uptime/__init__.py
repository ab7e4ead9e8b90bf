"""Staying up: the supervisor, the watchdog, health, alarms, and systemd and launchd."""
