"""One service and one Chromium for all of the portal's tests, which are not `async`."""

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.app.portal.browsing import Site, Visit

expect.set_options(timeout=15_000)


@pytest.fixture(scope="package")
def site(tmp_path_factory, standin_agent):
    site = Site(tmp_path_factory.mktemp("portal"))
    try:
        site.open(standin_agent)
        yield site
    finally:
        site.close()
    assert "Traceback" not in site.home.log_file.read_text()


@pytest.fixture(scope="package")
def browser(chromium):
    # Not for the session: while this is open, no `async` test can run in this thread.
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=chromium, args=["--disable-background-networking"]
        )


@pytest.fixture
def new_visit(browser, site):
    """Makes signed-in browser profiles. A script's error or a breach of policy fails the test."""
    visits = []

    def make(site=site):
        visits.append(Visit(browser, site))
        return visits[-1]

    yield make
    for each in visits:
        each.context.close()
    assert not [fault for each in visits for fault in each.faults]


@pytest.fixture
def visit(new_visit):
    return new_visit()
