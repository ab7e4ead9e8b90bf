"""Each way in which work waits for a person has a card, and is set going from it."""

import json
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from crewline.app.portal import pages
from crewline.runner.decisions.values import Decision
from tests.app.installation import API_KEY
from tests.app.portal.browsing import INJECTION
from tests.runner.spending.test_dollars_and_clock import bill


def test_a_login_a_plan_a_limit_a_budget_and_a_pause(site, visit):
    site.group("held", {"id": "mole", "integration": "scarce"})
    page = visit.go("/groups/held")
    need = page.locator(".need")

    def settle(text, button):
        expect(need).to_contain_text(text)
        need.get_by_role("button", name=button).click()

    page.get_by_label("A new task").fill(f"Dig {INJECTION}")
    page.get_by_label("Plan first").check()
    page.get_by_role("button", name="Give the task").click()
    expect(need.get_by_role("heading")).to_contain_text("is on hold")
    need.get_by_role("link", name="Log in").click()
    expect(page.locator("#login-scarce")).to_contain_text("no login")
    for secret, shown in (("short", "no token or API key"), (API_KEY, "logged in")):
        page.get_by_label("key of scarce").fill(secret)
        page.keyboard.press("Enter")
        expect(page.locator("#login-scarce")).to_contain_text(shown)
    visit.check("logins")
    assert API_KEY[-20:] not in page.content() + site.run("audit")

    visit.go("/groups/held")
    settle(f"Dig {INJECTION}", "Reject")
    site.api("POST", "/groups/held/tasks", text=f"fail: rate_limit {INJECTION}\n{bill(2.5)}")
    settle(INJECTION, "Try again now")
    settle("has reached a budget", "Cancel the task")
    expect(page.locator(".task .state").last).to_have_text("cancelled")
    visit.go("/runtime/spending")
    expect(page.locator("rect title", has_text="$2.50")).to_be_attached()
    visit.check("spending")
    site.api("DELETE", "/groups/held")

    site.group("loop", {"id": "ping"}, {"id": "pong"})
    answer = f"call: send_dm {json.dumps({'to': 'ping', 'text': 'Again'})}"
    opening = f"call: send_dm {json.dumps({'to': 'pong', 'text': answer})}"
    site.api("POST", "/agents/pong/start")
    site.api("POST", "/groups/loop/tasks", text=opening)
    visit.go("/groups/loop")
    settle("are paused", "Resume")
    expect(need).to_have_count(0)
    site.api("DELETE", "/groups/loop")


@pytest.mark.parametrize(
    ("kind", "options", "labels"),
    [
        ("consent", (), ["Allow", "Deny"]),
        ("network", ("once", "here", INJECTION), ["once", "here", INJECTION, "Deny"]),
    ],
)
def test_the_cards_that_need_github_or_a_sandbox(visit, monkeypatch, kind, options, labels):
    monkeypatch.setitem(pages.templates().globals, "request", SimpleNamespace(root_path=""))
    asked = Decision(7, "group", "agent", kind, INJECTION, INJECTION, options, 0)
    visit.page.set_content(pages.templates().get_template("needs.html").module.decision(asked))
    expect(visit.page.locator("button")).to_contain_text(labels)
    expect(visit.page.locator(".prose, pre")).to_have_text(INJECTION)
    expect(visit.page.locator("img")).to_have_count(0)
