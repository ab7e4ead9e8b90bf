import os
import shutil
import subprocess

import pytest

from crewline.app import sign_in
from crewline.app.home import Home
from crewline.app.lock import AlreadyRunning, Running, announced, running, sole_service
from crewline.runner.errors import UserError


@pytest.fixture
def project(tmp_path, monkeypatch):
    """A home in a project, with the working directory somewhere below it."""
    monkeypatch.setenv("HOME", str(tmp_path / "user"))
    monkeypatch.delenv("CREWLINE_HOME", raising=False)
    (tmp_path / "project/src").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "project/src")
    home = Home(tmp_path / "project/.crewline").create()
    yield home
    shutil.rmtree(home.runtime, ignore_errors=True)


def test_a_nearby_home_counts_only_once_it_is_registered(project, tmp_path, monkeypatch):
    assert Home.find() == Home(tmp_path / "user/.crewline")
    project.register()
    assert Home.find() == project
    monkeypatch.setenv("CREWLINE_HOME", "~/other")
    assert Home.find().root == tmp_path / "user/other"


def test_a_clone_in_the_place_of_a_registered_home_is_not_trusted(project):
    project.register()
    shutil.rmtree(project.root)
    project.create()
    (project.state / "registration").write_text("0" * 32)
    assert Home.find() == Home.default()


def test_state_is_private_and_ignores_itself(project):
    subprocess.run(["git", "init", "-q", ".."], check=True)
    listed = subprocess.check_output(["git", "-C", "..", "ls-files", "-o", "--exclude-standard"])
    assert listed.split() == [b".crewline/config.schema.json", b".crewline/config.yaml"]
    assert project.state.stat().st_mode & 0o777 == 0o700
    assert project.token_file.stat().st_mode & 0o777 == 0o600


def test_creating_again_overwrites_nothing(project):
    token = project.token()
    project.config_file.write_text("sandbox: none\n")
    project.create()
    assert (project.token(), project.config_file.read_text()) == (token, "sandbox: none\n")


def test_state_can_move_behind_a_link(project, tmp_path):
    token, runtime = project.token(), project.runtime
    project.state.rename(tmp_path / "disk")
    (project.root / "state").symlink_to(tmp_path / "disk")
    assert project.create().places.state == tmp_path / "disk"
    assert (project.token(), project.runtime) == (token, runtime)
    shutil.rmtree(tmp_path / "disk")
    with pytest.raises(UserError, match="does not exist"):
        project.create()


def test_the_runtime_folder_is_the_same_from_any_shell(project, tmp_path, monkeypatch):
    runtime = project.places.runtime
    (tmp_path / "alias").symlink_to(project.root)
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.setenv("XDG_RUNTIME_DIR", str(tmp_path))
    assert Home(tmp_path / "alias").places.runtime == runtime
    assert Home(tmp_path / "other").runtime != runtime
    assert len(str(runtime)) < 50


def test_a_runtime_folder_that_others_could_have_prepared_is_refused(project, tmp_path):
    project.runtime.mkdir()
    project.runtime.chmod(0o755)
    with pytest.raises(UserError, match="mode 0700"):
        _ = project.places
    project.runtime.rmdir()
    project.runtime.symlink_to(tmp_path)
    with pytest.raises(UserError, match="mode 0700"):
        _ = project.places
    project.runtime.unlink()


def test_only_the_holder_of_the_lock_counts_as_running(project):
    project.pid_file.write_text("1\n")
    project.url_file.write_text("http://127.0.0.1:1\n")
    with sole_service(project):
        assert running(project) is None
        with announced(project, "http://127.0.0.1:2"):
            assert running(project) == Running(os.getpid(), "http://127.0.0.1:2")
            with pytest.raises(AlreadyRunning, match=f"pid {os.getpid()}"), sole_service(project):
                pass
    assert running(project) is None


def test_a_sign_in_code_expires(project):
    code = sign_in.new_link(project, "").partition("=")[2]
    for ticket in (project.state / "sign-in").iterdir():
        os.utime(ticket, (0, 0))
    assert not sign_in.redeem(project, code)
