"""The inbox, the outbox and the budget say what became of everything, in the CLI and the portal."""

import asyncio
import json
from functools import partial
from types import SimpleNamespace

from playwright.sync_api import expect, sync_playwright

from crewline.app import sign_in
from tests.app.portal.browsing import INJECTION, Visit
from tests.support.waiting import eventually


def look(crewline, chromium):
    link = partial(sign_in.new_link, crewline.home, crewline.url)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=chromium, args=["--disable-background-networking"]
        )
        visit = Visit(browser, SimpleNamespace(link=link))
        group = crewline.groups()[0]["id"]
        for path, text in {
            "/runtime/inbox?ignored=1": "they are not an operator",
            "/runtime/outbox": "Crewline overview",
            "/runtime/budget": "REST requests for acme",
            f"/groups/{group}/changes": "+made",
            f"/groups/{group}/settings": "Hand over",
        }.items():
            expect(visit.go(path).locator("main")).to_contain_text(text)
            visit.check(f"github-{path.rpartition('/')[2].partition('?')[0]}")
        page, members = visit.page, visit.page.locator("#members li")
        lead = members.first.get_attribute("id")
        page.get_by_role("button", name="Add the agent").click()
        expect(members.last).to_contain_text("helper")
        page.get_by_label("New lead on").fill("claude-code/other")
        page.keyboard.press("Enter")
        expect(members.first).not_to_have_id(lead)
        assert not visit.faults


async def test_all_that_did_not_run_has_its_reason(unstarted, repo, stranger, chromium):
    crewline = unstarted
    del crewline.config["integrations"]["claude-code"]["env"]["STANDIN_LOG"]  # It needs a clone.
    crewline.config["roles"] = {"helper": {}}
    await repo.commit({"a.txt": "a\n"})
    await crewline.start()
    issue = await repo.open_issue(INJECTION, "Just a report")
    await issue.comment("Thinking aloud")
    await issue.comment(f"/crew {INJECTION}", by=stranger)
    await issue.comment("/crew run: echo made > b.txt")
    await issue.next_reply()
    await eventually(lambda: not crewline.query("SELECT 1 FROM inbox WHERE outcome IS NULL"))

    entries = json.loads(await asyncio.to_thread(crewline.run, "inbox", "--json"))
    assert all(bool(each["reason"]) == (each["outcome"] != "ran") for each in entries)
    reasons = {each["excerpt"]: each["reason"] for each in entries}
    assert "does not listen" in reasons["Thinking aloud"]
    assert "body needs one" in reasons["Just a report"]
    assert "acknowledgement" in await asyncio.to_thread(crewline.run, "outbox")
    await asyncio.to_thread(look, crewline, chromium)
