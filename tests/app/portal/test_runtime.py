"""The runtime's views. Those that need GitHub are in `tests/e2e/test_traffic.py`."""

import pytest
import yaml
from playwright.sync_api import expect

from crewline.app.portal import chart
from crewline.runner.spending.commands import RoleSpending, SpendingDay
from tests.app.portal.browsing import INJECTION


def test_bars_stack_to_a_round_scale_and_small_roles_are_merged():
    roles = tuple(RoleSpending(f"r{n}", n * 10, 0) for n in range(1, 9))
    days = [SpendingDay("2027-01-01", ()), SpendingDay("2027-01-02", roles)]
    drawn = chart.stacked(days, lambda spent: spent.tokens)
    assert [value for _, value in drawn.grid] == [0, 100, 200, 300, 400]
    assert (drawn.bars[0].series, drawn.bars[0].y) == ("r8", 80)
    top = drawn.bars[-1]
    assert (top.series, top.value, top.y) == (chart.OTHERS, 30, pytest.approx(10))
    assert 50 < top.x < top.x + top.width < 100
    assert not chart.stacked(days, lambda spent: spent.dollars).bars


def test_the_queue_routing_spending_and_dead_letters(site, visit):
    site.group("busy", {"integration": "claude-code", "role": "builder"})
    for text in ("Hello", "sleep: 60", INJECTION):
        site.api("POST", "/groups/busy/tasks", text=text)
    page = visit.go("/runtime")
    waiting = page.locator("tr", has_text=INJECTION).filter(has_text="busy")
    expect(waiting).to_contain_text("Waits for its agent's earlier work")
    visit.check("queue")
    waiting.get_by_role("button").click()
    expect(waiting).to_have_count(0)

    site.until(lambda: "builder" in str(site.api("GET", "/spending")))
    visit.go("/runtime/spending")
    expect(page.locator("rect title", has_text="builder").first).to_be_attached()
    expect(page.locator("tbody")).to_contain_text("builder")
    assert "builder" in site.run("spending")

    visit.go("/runtime/routing?target=codex/big")
    expect(page.locator("#route-builder")).to_contain_text("bigrequest")
    expect(page.locator("#route-builder")).to_contain_text("defaults.timeout_minutes")
    visit.check("routing")

    site.api("POST", "/groups/busy/agents", id="away", integration="echo")
    site.api("POST", "/groups/busy/messages", text=INJECTION, to=["away"])
    site.api("DELETE", "/agents/away")
    letter = visit.go("/runtime/dead-letters").locator("tr", has_text="away")
    expect(letter).to_contain_text("The agent has left")
    site.api("POST", "/groups/busy/agents", id="away", integration="echo")
    expect(letter.get_by_role("button")).to_be_visible()
    visit.check("dead-letters")
    letter.get_by_role("button").click()
    expect(letter).to_have_count(0)
    site.api("DELETE", "/groups/busy")


def test_services_and_plugins_are_steered(site, visit):
    config = yaml.safe_load(site.home.config_file.read_text())
    lab = {"command": 'echo "$SAY"; sleep 600', "env": {"SAY": INJECTION}}
    site.home.config_file.write_text(yaml.safe_dump(config | {"services": {"lab": lab}}))
    site.until(lambda: site.api("GET", "/services"))
    page = visit.go("/runtime/services")
    page.get_by_label("Stop lab").click()
    page.get_by_label("Start lab", exact=True).click()
    expect(page.locator("#service-lab .state")).to_have_text("running")
    expect(page.locator("pre")).to_contain_text(INJECTION)
    visit.check("services")
    site.api("POST", "/services/lab/stop")
    expect(visit.go("/runtime/plugins").locator("#plugin-pulls .state")).to_be_visible()
    visit.check("plugins")
    page.get_by_label("Restart pulls").click()
    expect(page.locator("#toasts")).to_contain_text("Restarted")
    expect(visit.go("/runtime/budget").locator(".empty")).to_contain_text("not connected")
