import shutil
import tempfile
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from tests.support import tools

pytest_plugins = [
    "tests.standins.agent.fixtures",
    "tests.standins.github.fixtures",
    "tests.standins.model.fixtures",
    "tests.support.cluster_fixtures",
    "tests.support.cluster_pool",
    "tests.support.forking",
    "tests.support.no_skips",
    "tests.support.offline",
    "tests.support.pace",
]

tools.put_on_path()

settings.register_profile(
    "quick",
    max_examples=50,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("quick")


@pytest.fixture
def short_path():
    """A temporary folder for UNIX sockets, whose paths end at 108 bytes."""
    with tempfile.TemporaryDirectory(prefix="cl-", dir="/tmp", ignore_cleanup_errors=True) as name:
        yield Path(name).resolve()


@pytest.fixture(scope="session")
def chromium():
    """The browser to hand to Playwright as `executable_path`."""
    path = shutil.which("chromium")
    if path is None:
        pytest.skip("Chromium is missing. `make test` installs it.")
    return path
