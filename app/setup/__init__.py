"""Guided set-up: from an empty home to a GitHub App that answers."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from quart import Blueprint

    from crewline.app.service import Service


def blueprint(service: "Service") -> "Blueprint":
    # The doctor imports this package for its manifest, and should not wait for the web libraries.
    from crewline.app.setup.page import build

    return build(service)
