import json

from playwright.sync_api import expect

from tests.app.portal.browsing import DESKTOP, INJECTION, PHONE


def test_a_team_is_watched_and_its_decisions_are_settled(site, visit):
    agents = {"name": "coder", "role": "builder"}, {"name": INJECTION, "role": "critic"}
    site.group("shop", *agents, title=f"Shop {INJECTION}")
    report = {"summary": INJECTION, "stage": INJECTION, "next_step": INJECTION}
    report["todos"] = ["[x] Read the code", INJECTION]
    steps = [f"call: report_progress {json.dumps(report)}", f"permit: rm {INJECTION}"]
    steps += ["permit: make deploy", f"ask: Which one? {INJECTION}"]

    page = visit.go("/groups/shop")
    page.get_by_label("A new task").fill("\n".join([f"Sell {INJECTION}", *steps]))
    page.keyboard.press("Control+Enter")
    expect(page.locator(".need pre")).to_contain_text(f"rm {INJECTION}")
    expect(page.get_by_label("A new task")).to_have_value("")
    visit.check("overview")

    (lost,) = site.group("attic", {"integration": "absent"})
    site.api("POST", "/groups/attic/start")
    site.group("_memory-0")
    visit.go("/")
    expect(page.locator(f"[id='need-agent-{lost}']")).to_contain_text("no-such-program")
    need = page.locator(".need", has_text="Shop")
    expect(page.locator("#group-shop")).to_contain_text("1/2")
    assert page.title().startswith("(")
    assert "_memory-0" not in page.content()
    visit.check("home")
    for group in ("attic", "_memory-0"):
        site.api("DELETE", f"/groups/{group}")

    # The second half of a double click, which began on a decision that has gone, allows nothing.
    need.get_by_role("button", name="Allow", exact=True).hover()
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)

    # What is being typed outlasts a change of the page around it.
    need.get_by_label("Why not").fill("too")
    site.api("PATCH", "/groups/shop", title="Stock counts in the Shop")
    expect(need).to_contain_text("Stock counts")
    page.set_viewport_size(PHONE)
    assert need.get_by_role("heading").bounding_box()["width"] > 200
    page.keyboard.type(" risky\n")
    expect(need).to_contain_text("make deploy")
    need.get_by_role("button", name="Allow", exact=True).click()
    need.get_by_label("Your answer").fill("   ")
    page.keyboard.press("Enter")
    expect(need.get_by_role("alert")).to_contain_text("empty")
    need.get_by_label("Your answer").fill("The blue one")
    page.keyboard.press("Enter")
    expect(need).to_have_count(0)

    page.get_by_role("button", name="Menu").click()
    page.set_viewport_size(DESKTOP)
    expect(page.locator("#menu:popover-open")).to_have_count(0)
    page.set_viewport_size(PHONE)
    page.get_by_role("button", name="Menu").click()
    page.locator("#rail-shop").click()
    for said in ("denied: too risky", "allowed", "The blue one", INJECTION):
        expect(page.locator(".task .prose")).to_contain_text(said)
    page.get_by_role("button", name="Stop coder").click()
    expect(page.get_by_role("button", name="Start coder")).to_be_visible()
    assert page.evaluate("!window.injected && !document.querySelector('img[src=x]')")

    page.set_viewport_size(DESKTOP | {"height": 300})
    page.reload()
    expect(page.locator("#rail-shop")).to_be_in_viewport()


def test_a_fault_saved_in_the_config_shows_without_a_reload(site, visit):
    visit.context.clock.install()
    page, file = visit.go("/"), site.home.config_file
    good = file.read_text()
    try:
        file.write_text(good + "\n]")
        site.until(lambda: site.api("GET", "/config")["problem"])
        page.clock.fast_forward(3000)
        expect(page.get_by_text("not valid YAML")).to_be_visible()
    finally:
        file.write_text(good)
        site.until(lambda: not site.api("GET", "/config")["problem"])
    page.clock.fast_forward(3000)
    expect(page.locator("#troubles")).to_be_hidden()


def test_the_theme_is_remembered_and_shared_by_tabs(visit):
    page, other = visit.go("/closed"), visit.go("/closed", visit.context.new_page())
    page.get_by_label("Theme").select_option("dark")
    expect(other.locator("html")).to_have_css("color-scheme", "dark")
    page.reload()
    expect(page.locator("html")).to_have_css("color-scheme", "dark")
