import re
import subprocess
from pathlib import Path

from playwright.sync_api import expect

from tests.app.installation import API_KEY, EXECUTABLE
from tests.app.portal.browsing import INJECTION
from tests.runner.subtasks.requests import call, create
from tests.support.transcripts import answered, asked, called, plant, said, thought

_TOP = "each => each.getBoundingClientRect().top - talk.getBoundingClientRect().top"


def test_a_transcript_is_paged_followed_searched_and_saved(site, visit):
    [agent] = site.group("talkers", {"name": "talker", "role": "builder"})
    edit = {
        "file_path": INJECTION,
        "old_string": "cost = 1",
        "new_string": f"cost = 2\n{INJECTION}",
    }
    records = [
        *(said(f"Step {number}.") for number in range(150)),
        asked(f"[crewline 1-a] {INJECTION}\n{INJECTION}\n[request 1-a]\nMend `cost`.\n[end 1-a]"),
        thought(INJECTION),
        called("a", "Edit", **edit) + answered("a", "Changed."),
        called("b", INJECTION, command=INJECTION) + answered("b", f"{INJECTION} {API_KEY}", True),
        said(INJECTION, isApiErrorMessage=True),
        said(f"It is **mended**. {INJECTION}"),
        called("c", command="make test"),
    ]
    plant(site.home.places, agent, said("y" * 20_000 + " The end."), "older")
    file = plant(site.home.places, agent, "".join(records))
    page = visit.go("/groups/talkers/transcripts")
    visit.check("sessions")
    page.get_by_role("link", name="talker", exact=True).first.click()
    expect(page.get_by_text("no result yet")).to_be_in_viewport()
    expect(page.locator(".changed .cut")).to_have_text("-cost = 1")
    assert "sk-ant" not in page.content()
    assert "Step 0." not in page.content()
    visit.check("transcript")

    following = subprocess.Popen(
        [EXECUTABLE, "transcript", "talker", "--follow", "--limit", "1"],
        env=site.env,
        cwd=site.folder,
        stdout=subprocess.PIPE,
        text=True,
    )
    try:
        assert any("make test" in line for line in following.stdout)
        with file.open("a") as more:
            more.write(answered("c", "3 passed") + said("All green.\x1b[2J"))
        assert next(following.stdout).strip() == "3 passed"
        assert any(line.strip() == "All green.\\x1b[2J" for line in following.stdout)
        plant(site.home.places, agent, said("Anew."), "newer")
        assert any("Anew." in line for line in following.stdout)
    finally:
        following.kill()
        following.communicate()
    site.api("PATCH", "/groups/talkers", title="Talkers at work")
    expect(page.get_by_text("All green.")).to_be_in_viewport()
    expect(page.get_by_text("no result yet")).to_have_count(0)

    first = page.locator("#" + page.locator("#talk li").first.get_attribute("id"))
    page.evaluate("talk.scrollTop = 0")
    expect(page.get_by_text("Step 70.")).to_be_attached()
    assert 0 <= first.evaluate(_TOP) < 30
    expect(page).to_have_url(re.compile("at="))
    page.reload()
    expect(page.get_by_text("Step 70.")).to_be_attached()
    assert -30 < first.evaluate(_TOP) < 60

    page.get_by_role("searchbox").fill(INJECTION)
    page.keyboard.press("Enter")
    expect(page.locator("mark")).to_have_text([INJECTION] * 6)
    visit.check("search")
    page.locator("mark").nth(2).click()
    expect(page.locator("[data-marked]")).to_contain_text("[redacted]")
    with page.expect_download() as saved:
        page.get_by_role("link", name="Export").click()
    exported = Path(saved.value.path()).read_text()
    assert exported == site.run("transcripts", "export", "talker", "--session", "planted")
    assert all(each in exported for each in ("Step 0.", "+cost = 2", "(failed)", "All green."))
    assert "Step 77." in site.run(
        "transcripts", "search", "talker", "step 77", "--session", "planted"
    )

    page.get_by_role("link", name="Session 1").click()
    page.get_by_role("link", name="Show all of it").click()
    expect(page.locator("#talk")).to_contain_text("The end.")


def test_a_subtask_leads_to_its_evidence_and_back_to_its_place_in_the_parent(site, visit):
    [agent] = site.group("forks", {"name": "forker", "role": "builder"})
    page = visit.go(f"/groups/forks/transcripts?agent={agent}")
    expect(page.get_by_text("No transcript yet")).to_be_visible()
    child = create(
        INJECTION,
        "run: printf '<script>\\377' >proof.html",
        call("complete_subtask", result=f"Three {INJECTION}", evidence=["proof.html"]),
    )
    text = f"Count the widgets\nrun: echo early\n{child}\nrun: echo late"
    task = site.api("POST", "/groups/forks/tasks", text=text)["id"]
    expect(page.get_by_role("link", name="Open subtask")).to_be_attached()
    site.until(lambda: site.api("GET", f"/tasks/{task}")["state"] == "done")

    visit.go("/tasks")
    expect(page.locator("#tasks").get_by_text("subtask of")).to_have_count(0)
    visit.go("/groups/forks/tasks")
    expect(page.locator("#tasks tbody tr")).to_have_count(1)
    page.get_by_role("link", name="Show subtasks").click()
    expect(page.locator("#tasks tbody tr")).to_have_count(2)
    visit.check("tasks")
    page.get_by_role("link", name="Count the widgets").click()
    expect(page.locator("#request")).to_contain_text("run: echo late")
    page.locator("#tree").get_by_role("link", name=INJECTION, exact=True).click()
    expect(page.locator("#result")).to_contain_text(f"Three {INJECTION}")
    visit.check("task")
    with page.expect_download() as saved:
        page.get_by_role("link", name="proof.html").click()
    assert Path(saved.value.path()).read_bytes() == b"<script>\xff"

    details = page.url
    page.get_by_role("link", name="Back to the parent").click()
    expect(page.locator("[data-marked] summary")).to_contain_text("create_subtask")
    page.get_by_role("link", name="Open subtask").click()
    expect(page).to_have_url(details)
    page.get_by_role("link", name="Transcript", exact=True).click()
    expect(page.locator("[data-marked]")).to_contain_text("printf")
