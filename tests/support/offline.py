"""A pytest plugin: a test marked `offline` runs, with all its fixtures, under `run_offline`."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path
from xml.etree import ElementTree

import pytest

from .namespace import run_offline


def pytest_addoption(parser):
    parser.addoption("--in-namespace", action="store_true", help="set by the `offline` marker")


def pytest_configure(config):
    config.addinivalue_line(
        "markers", "offline: run in a loopback-only network namespace with a clean environment"
    )


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config, items):
    if not config.getoption("--in-namespace"):
        items[:] = [
            OfflineTest.from_parent(item.parent, name=item.name)
            if item.get_closest_marker("offline")
            else item
            for item in items
        ]


class OfflineTest(pytest.Item):
    def __init__(self, **options):
        super().__init__(**options)
        self.add_marker(pytest.mark.timeout(0))  # the inner run keeps the time, and says where

    def reportinfo(self):
        return self.path, 0, self.name

    def runtest(self):
        if sys.platform != "linux":
            pytest.skip("Network namespaces need Linux.")
        with tempfile.TemporaryDirectory(prefix="offline-") as folder:
            report = Path(folder, "report.xml")
            inner = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider"]
            inner += ["--in-namespace", f"--basetemp={folder}/tmp", f"--junitxml={report}"]
            run = run_offline(
                [*inner, self.nodeid],
                env={"CI": os.environ.get("CI", "")},
                cwd=self.config.rootpath,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                errors="replace",
            )
            if run.returncode:
                pytest.fail(run.stdout, pytrace=False)
            if (skipped := ElementTree.parse(report).find(".//skipped")) is not None:
                pytest.skip(skipped.get("message"))
