"""Runners on several machines, joined by NATS JetStream."""
