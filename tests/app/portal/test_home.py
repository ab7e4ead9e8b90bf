from playwright.sync_api import expect

from tests.app.portal.browsing import INJECTION


def test_a_group_is_started_and_watched(site, visit):
    site.group("shop", {"name": "coder", "role": "builder"}, title=INJECTION)
    page = visit.go("/groups/shop")
    page.get_by_role("button", name="Start coder").click()
    expect(page.locator("main [data-state=idle]")).to_be_visible()
    visit.check("overview")
