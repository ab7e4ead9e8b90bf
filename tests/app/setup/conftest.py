import pytest

from crewline.app.setup.package_hosts import QUESTIONS
from tests.app.setup.visitor import MIRROR, Visitor


@pytest.fixture
def hub(github_without_app):
    return github_without_app


@pytest.fixture
def managers(tmp_path):
    """In place of this machine's package managers: an npm that has a mirror, and no others."""
    (folder := tmp_path / "managers").mkdir()
    for name in {each.command.split()[0] for each in QUESTIONS}:
        script = f"echo https://ada:secret@{MIRROR}/npm/" if name == "npm" else "exit 1"
        (folder / name).write_text(f"#!/bin/sh\n{script}\n")
        (folder / name).chmod(0o755)
    return folder


@pytest.fixture
def visitor(crewline, standin_agent, managers):
    """At a fresh home whose service has not started yet."""
    crewline.env["PATH"] = f"{standin_agent.parent}:{managers}:{crewline.env['PATH']}"
    crewline.home.create()
    return Visitor(crewline)
