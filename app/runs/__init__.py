"""One request in a group of its own, for `crewline run`."""
