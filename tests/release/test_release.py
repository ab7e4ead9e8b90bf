"""A newcomer's way: build, install, `doctor --fix`, and a comment that is answered."""

import json
import os
import pwd
import shutil
import subprocess
import tarfile
import tempfile
import zipfile
from email import message_from_bytes
from pathlib import Path

import httpx
import psutil
import pytest

from crewline.app.home import Home
from crewline.runner.programs.pins import needed
from tests.e2e.traces import ask
from tests.support.deployment import Deployment, end_agents
from tests.support.tools import ROOT
from tests.support.waiting import eventually

from .building import Release, run

PACKAGES = ("app/", "bot/", "runner/", "skills/", "issue_templates/")
PROGRAMS = [pin.commands[0] for pin in needed(sandbox=True, cluster=False)]


@pytest.fixture
def release():
    # pytest's own folders are closed to other users.
    with tempfile.TemporaryDirectory(prefix="cl-", dir="/tmp") as name:
        Path(name).chmod(0o755)
        yield Release(Path(name).resolve())


# One test, since each step needs the one before, and workers would each build their own.
@pytest.mark.timeout(400)
async def test_the_release_works_away_from_the_checkout(
    release, github, issue, standin_agent, monkeypatch
):
    release.build()
    shipped = {name for name in release.tracked if name.startswith(PACKAGES)}
    check_archives(release, shipped)

    release.install(f"git+{release.source.as_uri()}")
    check_installed(release, shipped, origin="vcs_info")
    await check_make_demo(release)

    release.install(release.wheel)
    check_installed(release, shipped, origin="archive_info")
    shutil.rmtree(release.source)
    with Deployment(release.folder, github, executable=release.crewline) as crewline:
        crewline.use_agent(standin_agent)
        crewline.env["PATH"] = path_without_programs(release.folder / "bin")
        own = check_doctor_fix(release, crewline.env)
        # The test's own tmux client must be of the server's version.
        monkeypatch.setenv("PATH", f"{own}:{os.environ['PATH']}")
        await crewline.start()
        check_runs_from(release, crewline.process.pid)
        probe = "git log -1 --format=%H && command -v git; readlink /proc/self/ns/net"
        reply = await ask(issue, f"look\nrun: {probe}", timeout=90)
        assert f"{own}/git\nnet:[" in reply
        assert os.readlink("/proc/self/ns/net") not in reply  # noqa: PTH115 (it is no path)
    assert "Traceback" not in crewline.log


def check_archives(release, shipped):
    with zipfile.ZipFile(release.wheel) as wheel:
        about = {name for name in wheel.namelist() if ".dist-info/" in name}
        assert set(wheel.namelist()) - about == {f"crewline/{name}" for name in shipped}
        [metadata] = [message_from_bytes(wheel.read(n)) for n in about if n.endswith("METADATA")]
    for field in ("Summary", "Requires-Python", "Keywords", "Classifier", "Requires-Dist"):
        assert metadata[field], field
    assert metadata["Description-Content-Type"] == "text/markdown"
    with tarfile.open(release.sdist) as sdist:
        names = {each.name.partition("/")[2] for each in sdist if each.isfile()}
    sources = {name for name in names if not name.startswith("crewline.egg-info/")}
    assert sources == shipped | {"PKG-INFO", "README.md", "pyproject.toml", "setup.cfg"}


def check_installed(release, shipped, *, origin):
    [site] = release.venv.glob("lib/python*/site-packages")
    [record] = site.glob("crewline-*.dist-info/direct_url.json")
    assert origin in json.loads(record.read_text())
    files = [each for each in (site / "crewline").rglob("*") if each.is_file()]
    names = {str(each.relative_to(site / "crewline")) for each in files if each.suffix != ".pyc"}
    assert names == shipped
    assert not [*site.glob("pytest*"), *site.glob("graphql"), *site.glob("*editable*")]


def check_runs_from(release, pid):
    service = psutil.Process(pid)
    assert service.cmdline()[1] == str(release.crewline)
    assert "PYTHONPATH" not in service.environ()
    libraries = [each.path for each in service.memory_maps() if "site-packages" in each.path]
    assert libraries
    assert all(path.startswith(str(release.venv)) for path in libraries)


async def check_make_demo(release):
    folder = release.folder / "demo"
    env = {"PATH": os.environ["PATH"], "HOME": str(release.folder), "LANG": "C.UTF-8"}
    command = ["make", "demo", "INSTALL=true", f"CREWLINE={release.crewline}", f"DEMO_DIR={folder}"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "encoding": "utf-8"}
    with subprocess.Popen(command, cwd=ROOT, env=env, **pipes) as demo:
        try:
            summary = folder / "demo.json"
            await eventually(lambda: summary.exists() or demo.poll() is not None, timeout=150)
            assert demo.poll() is None, demo.stdout.read()
            facts = json.loads(summary.read_text())
            check_runs_from(release, int(Path(facts["pid_file"]).read_text()))
            headers = {"Authorization": f"Bearer {facts['portal_token']}"}
            page = httpx.get(facts["portal"], headers=headers, timeout=60, trust_env=False)
            assert "/issues/1" in page.text
        finally:
            demo.terminate()
            printed = demo.communicate()[0]
            end_agents(Home(folder / "home"))
    assert "🚀" in printed


def path_without_programs(folder):
    """The system's programs but for those that Crewline needs, and a tmux that is too old."""
    folder.mkdir()
    for system in map(Path, os.defpath.split(os.pathsep)):
        for program in system.iterdir():
            link = folder / program.name
            if program.name not in (*PROGRAMS, "claude") and not link.is_symlink():
                link.symlink_to(program)
    (folder / "tmux").write_text("#!/bin/sh\necho tmux 2.6\n")
    (folder / "tmux").chmod(0o755)
    return str(folder)


def check_doctor_fix(release, env):
    """As a user who is not root. Returns the folder that holds the programs."""
    (home := Path(env["HOME"])).mkdir()
    user = pwd.getpwuid(os.getuid()) if os.getuid() else pwd.getpwnam("nobody")
    os.chown(home, user.pw_uid, -1)
    becoming = (
        {} if os.getuid() else {"user": user.pw_uid, "group": user.pw_gid, "extra_groups": []}
    )
    network = {k: v for k, v in os.environ.items() if k.upper().endswith("_PROXY") or "SSL" in k}
    options = {"env": network | env, "cwd": home, "stdin": subprocess.DEVNULL, **becoming}

    printed = run(release.crewline, "doctor", "--fix", **options)
    own = home / ".local/share/crewline/programs/bin"
    assert sorted(each.name for each in own.iterdir()) == sorted(PROGRAMS), printed
    passed = [line for line in printed.splitlines() if line.startswith("ok ")]
    for program in PROGRAMS:
        assert any(line.endswith(f"at {own / program}") for line in passed), printed
        assert (own / program).stat().st_uid == user.pw_uid
    assert any("bubblewrap starts" in line for line in passed), printed
    assert "--fix --yes` would also install `claude`" in printed
    assert "This machine is ready" in printed
    shutil.rmtree(f"/tmp/crewline-{user.pw_uid}-{Home(home / '.crewline').id}", ignore_errors=True)
    return own
