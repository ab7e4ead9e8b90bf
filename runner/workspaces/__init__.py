"""A mirror for each repository, and a clone or a plain folder for each group."""

from crewline.runner.workspaces.preparation import Prepared, Workspaces

__all__ = ["Prepared", "Workspaces"]
