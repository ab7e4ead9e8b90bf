"""Groups, their agents, and the runs that keep those agents alive."""
