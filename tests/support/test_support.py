import os
import socket
import subprocess
import sys

import pytest

from tests.support.tools import ROOT
from tests.support.waiting import eventually


async def test_eventually_returns_the_value_or_names_the_condition():
    values = iter([None, [], "done"])

    async def condition():
        return next(values)

    assert await eventually(condition) == "done"
    with pytest.raises(AssertionError, match="1 > 2"):
        await eventually(lambda: 1 > 2, timeout=0)


@pytest.mark.offline
def test_offline_means_loopback_only_and_not_root_with_bubblewrap_working():
    assert [name for _, name in socket.if_nameindex() if name.startswith(("e", "w"))] == []
    with socket.create_server(("127.0.0.1", 0)) as server:
        socket.create_connection(server.getsockname()).close()
    assert os.getuid() != 0
    assert {name for name in os.environ if not name.startswith("PYTEST_")} <= {
        *("PATH", "LANG", "HOME", "CI", "LINES", "COLUMNS")
    }
    bwrap = ["bwrap", "--unshare-all", "--ro-bind", "/", "/", "--proc", "/proc", "true"]
    assert subprocess.run(bwrap).returncode == 0


def test_in_ci_skips_and_offline_failures_fail_the_run_under_xdist(tmp_path):
    (tmp_path / "pytest.ini").write_text(
        f"[pytest]\npythonpath = {ROOT}\n"
        "addopts = -p tests.support.no_skips -p tests.support.offline\n"
    )
    (tmp_path / "test_module.py").write_text("import pytest\npytest.importorskip('absent')\n")
    (tmp_path / "test_cases.py").write_text(
        "import psutil, pytest, subprocess\n"
        "from pathlib import Path\n"
        "def test_skips(): pytest.skip('no program')\n"
        "@pytest.mark.offline\n"
        "def test_fails():\n"
        "    subprocess.Popen(['sleep', '100'], start_new_session=True)\n"
        "    (Path.home() / 'left').touch()\n"
        "    assert 'inside' == 'outside'\n"
        "@pytest.mark.offline\n"
        "def test_the_next_finds_nothing_of_it():\n"
        "    assert 'sleep' not in [each.name() for each in psutil.process_iter()]\n"
        "    assert not list(Path.home().iterdir())\n"
    )
    run = subprocess.run(
        [sys.executable, "-m", "pytest", "-n1", "-q"],
        cwd=tmp_path,
        env=os.environ | {"CI": "true"},
        capture_output=True,
        text=True,
    )
    assert run.returncode == 1
    assert "2 failed, 1 passed, 1 error" in run.stdout
    assert "No test may be skipped in CI. Skipped: no program" in run.stdout
    assert "assert 'inside' == 'outside'" in run.stdout
