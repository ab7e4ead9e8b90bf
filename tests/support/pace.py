"""A pytest plugin that shortens the whole run."""

import gc

import psutil
import pytest

# After these come only quick tests, so the workers finish together.
SLOW_FOLDERS = (
    "tests/release/",
    "tests/runner/integrations/",
    "tests/e2e/",
    "tests/app/",
    "tests/standins/",
)
MOST_WORKERS = 8


def pytest_xdist_auto_num_workers():
    """Two for each core, since a test spends much of its time waiting for timers and the disk."""
    process = psutil.Process()
    cores = len(process.cpu_affinity()) if psutil.LINUX else psutil.cpu_count()
    return min(2 * cores, MOST_WORKERS)


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """What is imported and collected stays to the end, so no search for garbage need visit it."""
    gc.disable()
    try:
        return (yield)
    finally:
        gc.freeze()
        gc.set_threshold(20_000)
        gc.enable()


def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: [not item.nodeid.startswith(each) for each in SLOW_FOLDERS])
