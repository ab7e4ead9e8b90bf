"""What happens around an installation. test_release.py has a real one."""

import os
import shutil
import subprocess

import httpx
import pytest

from crewline.app.config import Config
from crewline.app.doctor.programs import check_programs
from crewline.runner import programs
from crewline.runner.errors import UserError
from crewline.runner.programs.pins import PINS
from crewline.runner.programs.shelf import Shelf
from crewline.runner.sandbox import Confinement, Sandbox
from tests.support.deployment import Deployment
from tests.support.waiting import eventually


@pytest.fixture
def shelf(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "user"))
    return Shelf(programs.own_folder())


@pytest.mark.parametrize(
    ("settings", "more"),
    [
        ({"sandbox": "none"}, []),
        ({"cluster": {"url": "tls://hub.example.com"}}, ["bubblewrap", "socat", "nats-server"]),
    ],
)
def test_only_what_the_settings_use_is_needed(settings, more, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    findings = check_programs(Config.model_validate(settings))
    assert [each.name for each in findings] == ["git", "tmux", "ttyd", *more]


def test_a_running_services_sandboxes_see_what_is_installed_later(shelf, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", os.environ["PATH"])  # to have it put back
    programs.put_on_path()
    programs.put_on_path()
    assert os.get_exec_path().count(str(shelf.bin)) == 1
    sandbox = Sandbox(enabled=True, private=())
    (work := tmp_path / "work").mkdir()

    def status():
        launch = sandbox.launch(["sh", "-c", "latecomer"], Confinement(work))
        return subprocess.run(launch.argv, env=launch.env, capture_output=True).returncode

    assert status() == 127
    (folder := shelf.folder / "conda/late-1/bin").mkdir(parents=True)
    (folder / "latecomer").write_text("#!/bin/sh\n")
    (folder / "latecomer").chmod(0o755)
    shelf.link("latecomer", folder / "latecomer")
    assert status() == 0


def test_a_failed_download_is_named_and_links_nothing(shelf, monkeypatch):
    async def offline(*_, **__):
        raise OSError("no route")

    monkeypatch.setattr("rattler.solve", offline)
    with pytest.raises(UserError, match=r"conda-forge did not give tmux .*: no route"):
        shelf.install(PINS["tmux"])
    assert not shelf.has(PINS["tmux"])
    assert not shelf.bin.exists()


async def test_start_and_set_up_point_to_the_fix(github, tmp_path):
    (folder := tmp_path / "bin").mkdir()
    for name in ("git", "tmux"):
        (folder / name).symlink_to(shutil.which(name))
    with Deployment(tmp_path, github) as crewline:
        crewline.config["sandbox"] = "none"
        crewline.env["PATH"] = str(folder)
        await crewline.start()
        notice = "This machine lacks ttyd. Run `crewline doctor --fix`"
        await eventually(lambda: notice in crewline.log)
        headers = {"Authorization": f"Bearer {crewline.home.token()}"}
        page = httpx.get(f"{crewline.url}/setup", headers=headers, timeout=60, trust_env=False)
        assert "lacks ttyd. Run <code>crewline doctor --fix</code>" in page.text
