"""The network guard: which hosts a sandbox may reach, and asking a person about the rest."""
