"""A pytest plugin that shortens the whole run."""

import gc

import pytest

# After these come only quick tests, so the workers finish together.
SLOW_FOLDERS = (
    "tests/release/",
    "tests/runner/integrations/",
    "tests/e2e/",
    "tests/app/",
    "tests/standins/",
)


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
