import pytest

from tests.app.setup.visitor import Visitor


@pytest.fixture
def hub(github_without_app):
    return github_without_app


@pytest.fixture
def visitor(crewline, standin_agent):
    """At a fresh home whose service has not started yet."""
    crewline.env["PATH"] = f"{standin_agent.parent}:{crewline.env['PATH']}"
    crewline.home.create()
    return Visitor(crewline)
