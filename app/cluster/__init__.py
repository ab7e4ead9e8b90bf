"""A home as the hub of a cluster, or as one of its runners."""
