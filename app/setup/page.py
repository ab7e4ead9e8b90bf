"""The set-up page's routes."""

from quart import Blueprint

from crewline.app.service import Service


def build(service: Service) -> Blueprint:
    return Blueprint("setup", __name__, url_prefix="/setup")
