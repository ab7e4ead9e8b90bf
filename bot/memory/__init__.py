"""Memory as threads see it: what operators say there, and the verb `/crew memory`."""
