"""A team is set up, ordered, started and mended with nothing but the portal."""

import yaml
from playwright.sync_api import expect

from tests.app.portal.browsing import INJECTION


def fill(page, **fields):
    for name, value in fields.items():
        field = page.locator(f"[name={name}]:visible").last
        is_choice = field.evaluate("field => field.matches('select')")
        field.select_option(value) if is_choice else field.fill(value)


def send(page, label):
    with page.expect_navigation():
        page.get_by_role("button", name=label, exact=True).click()


def test_a_whole_team_is_set_up_and_started(site, visit):
    page = visit.go("/team/new-role")
    fill(page, role="scribe", description=INJECTION, colour="green", workspace="read", icon="📝")
    page.get_by_role("button", name="Write new instructions").click()
    fill(page, name="house style", text=f"</textarea>{INJECTION}\nBe brief.")
    page.get_by_role("button", name="Save the file").click()
    page.get_by_label("house style.md").check()
    visit.check("role")
    send(page, "Add the role")
    page.get_by_label("Move scribe up").click()
    expect(page.locator("#roles li").nth(-2)).to_contain_text(INJECTION)
    visit.check("roles")

    visit.go("/team/new-group")
    fill(page, group="press", title=INJECTION, folder="nowhere")
    page.get_by_role("button", name="Add the group").click()
    expect(page.get_by_role("alert")).to_contain_text("There is no folder")
    fill(page, folder="")
    send(page, "Add the group")
    for fields in (
        {"id": "writer", "name": INJECTION, "role": "builder", "integration": "echo"},
        {"id": "ghost", "integration": "absent"},
    ):
        page.get_by_role("link", name="Add an agent").click()
        page.wait_for_url("**/new-agent")
        fill(page, **fields)
        send(page, "Add the agent")
    page.get_by_label("Move ghost up").click()
    expect(page.locator("#members li").first).to_contain_text("ghost lead")

    page.get_by_role("button", name="Start all").click()
    results = page.get_by_label("Results").locator("li")
    expect(results).to_contain_text(["no-such-program", "started"])
    expect(results.last).to_contain_text(INJECTION)
    visit.check("start-all")
    page.keyboard.press("Escape")
    expect(page.get_by_label("Retry ghost")).to_be_visible()
    visit.check("group-settings")

    visit.go("/groups/press/settings/ghost")
    fill(page, integration="echo")
    visit.check("agent")
    send(page, "Save")
    page.get_by_label("Retry ghost").or_(page.get_by_label("Start ghost")).click()
    expect(page.locator("#agent-ghost .state")).to_have_text("idle")

    saved = yaml.safe_load(site.home.config_file.read_text())
    assert saved["groups"]["press"]["agents"][0] == {"id": "ghost", "integration": "echo"}
    assert saved["roles"]["scribe"]["policy"] == {"workspace": "read"}
    assert saved["roles"]["scribe"]["instructions"] == ["instructions/house style.md"]
    for path in ("", "/instructions", "/defaults", "/instructions/file?name=house style"):
        visit.go(f"/team{path}")
        visit.check(f"team{path.partition('?')[0].replace('/', '-')}")
    expect(page.get_by_role("textbox")).to_have_value(f"</textarea>{INJECTION}\nBe brief.")
    fill(page, text="Be briefer.")
    send(page, "Save")
    assert (site.home.root / "instructions/house style.md").read_text() == "Be briefer.\n"
    site.api("DELETE", "/groups/press")
    site.api("DELETE", "/roles/scribe")


def test_a_crash_shows_as_a_recovery(site):
    [agent] = site.group("shaky", {"integration": "claude-code"})
    site.api("POST", f"/agents/{agent}/start")
    site.api("POST", "/groups/shaky/messages", text="crash:")

    def recovery():
        return site.api("GET", f"/agents/{agent}")["agent"]["recovery"]

    site.until(lambda: recovery() == "restarting")
    site.until(lambda: recovery() == "recovered")
    site.api("POST", f"/agents/{agent}/stop")
    assert recovery() is None
    site.api("DELETE", "/groups/shaky")


def test_an_instruction_file_is_never_lost_or_put_elsewhere(site, tmp_path):
    def refusal(method="POST", **fields):
        place = "json" if method == "POST" else "params"
        response = site.http.request(method, "/api/instructions/file", **{place: fields})
        assert response.is_client_error
        return response.json()["error"]

    first = site.api("POST", "/instructions/file", name="rules", text="One")
    site.api("POST", "/instructions/file", name="rules.md", text="Two", version=first["version"])
    assert "has changed" in refusal(name="rules", text="Three", version=first["version"])
    assert "already" in refusal(name="rules", text="Three", version="new")
    assert "64 KiB" in refusal(name="rules", text="x" * 70_000)
    for name in ("../config", "/tmp/x", "a/../../state/x"):
        assert "letters" in refusal(name=name, text="x")
    (site.home.root / "instructions/out").symlink_to(tmp_path)
    assert "link" in refusal(name="out/x", text="x")

    big = [
        site.api("POST", "/instructions/file", name=f"big{n}", text="x" * 60_000)["name"]
        for n in range(4)
    ]
    site.api("POST", "/roles", role="learned", instructions=[*big, first["name"]])
    assert "256 KiB" in refusal(name="rules", text="x" * 60_000)
    assert "the role learned" in refusal("DELETE", name="rules")
    assert (site.home.root / first["name"]).read_text() == "Two\n"
    site.api("DELETE", "/roles/learned")

    site.api("PATCH", "/defaults", role="builder", instructions=[first["name"]])
    assert site.api("GET", "/declared")["defaults"]["role"] == "builder"
    site.api("PATCH", "/defaults", role="", instructions=[])
    assert not {"defaults", "instructions"} & set(yaml.safe_load(site.home.config_file.read_text()))
