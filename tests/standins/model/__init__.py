"""A scripted model for the real agent CLIs, steered as the stand-in agent is."""

from .server import Model

__all__ = ["Model"]
