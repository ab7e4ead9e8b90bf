"""Seeing what the service does: its logs, the audit log, metrics, and `crewline why`."""
