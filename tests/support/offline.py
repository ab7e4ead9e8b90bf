"""A pytest plugin: a test marked `offline` runs, with all its fixtures, under `start_offline`."""

import json
import os
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path
from xml.etree import ElementTree

import pytest

from .namespace import start_offline

kept = None
"""In the namespace, a folder that outlasts a test. Its tests run one at a time."""

_KEPT = pytest.StashKey[str]()
_SERVER = pytest.StashKey[subprocess.Popen]()


def pytest_addoption(parser):
    parser.addoption("--in-namespace", action="store_true", help="set by the `offline` marker")
    parser.addoption("--kept", type=Path, help="set by the `offline` marker")


def pytest_configure(config):
    global kept
    kept = config.getoption("--kept")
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
            inner = ["-q", "-p", "no:cacheprovider", "--in-namespace"]
            inner += [f"--basetemp={folder}/tmp", f"--junitxml={report}", self.nodeid]
            server = _server(self.config)
            inner.append(f"--kept={self.config.stash[_KEPT]}")
            print(json.dumps([folder, inner]), file=server.stdin, flush=True)
            status = server.stdout.readline()
            if not status:
                pytest.fail(f"The namespace has ended.\n{server.stderr.read()}", pytrace=False)
            if int(status):
                pytest.fail(Path(folder, "output").read_text(errors="replace"), pytrace=False)
            if (skipped := ElementTree.parse(report).find(".//skipped")) is not None:
                pytest.skip(skipped.get("message"))


def _server(config):
    """This process's own, which is started for its first offline test."""
    if _SERVER not in config.stash or config.stash[_SERVER].poll() is not None:
        started = ExitStack()
        config.stash[_KEPT] = started.enter_context(tempfile.TemporaryDirectory(prefix="kept-"))
        starting = start_offline(
            [sys.executable, "-P", Path(__file__).with_name("offline_server.py")],
            env={"CI": os.environ.get("CI", "")},
            cwd=config.rootpath,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )
        config.stash[_SERVER] = started.enter_context(starting)
        config.add_cleanup(started.close)
    return config.stash[_SERVER]
