"""Memory in the portal."""

from playwright.sync_api import expect

from tests.app.portal.browsing import INJECTION


def test_a_note_is_added_found_given_and_dropped(site, visit):
    site.group("learners", {"integration": "claude-code"})
    page = visit.go("/memory")
    page.get_by_role("button", name="Add a note").click()
    page.locator("[name=text]").fill(f"Walruses need ice. {INJECTION}\nFeed them at noon.")
    page.get_by_label("Who reads it").fill("learners")
    page.get_by_label("Title").fill(f"Walruses {INJECTION}")
    page.get_by_label("Topics").fill(f"zoo\n{INJECTION}")
    page.get_by_role("button", name="Add", exact=True).click()
    expect(page.locator("#accounts")).to_contain_text(f"Walruses {INJECTION}")
    visit.check("memory")
    expect(visit.go("/memory?query=penguin").locator(".empty")).to_contain_text("Nothing matches")

    task = site.api("POST", "/groups/learners/tasks", text=f"Count the walruses {INJECTION}")
    visit.go("/memory/tasks").get_by_role("link", name=task["summary"]).click()
    expect(page.locator("pre")).to_contain_text("Walruses need ice.")
    expect(page.locator("tbody .badge")).to_have_text("given")
    visit.check("memory-given")

    visit.go("/memory?query=walrus").get_by_role("link", name="Walruses").click()
    expect(page.locator(".facts")).to_contain_text("added by operator")
    visit.check("memory-account")
    page.get_by_label("Text of the lines").fill("noon")
    page.get_by_role("button", name="Drop these lines").click()
    page.locator("#confirm [value=yes]").click()
    expect(page.locator(".prose")).not_to_contain_text("noon")
    page.get_by_role("button", name="Drop the account").click()
    page.locator("#confirm [value=yes]").click()
    expect(page.locator(".empty")).to_contain_text("Nothing is remembered")
    site.api("DELETE", "/groups/learners")
