import stat

from crewline.app.setup.manifest import EVENTS, PERMISSIONS
from tests.app.setup.visitor import alerts, current

PUBLIC = "https://crew.example.com"


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def test_a_users_app_survives_a_restart_and_its_state_works_once(visitor, hub):
    back = visitor.start().create_on_github(hub)
    assert "no set-up that was started here" in alerts(visitor.get(back + "x"))
    assert hub.manifest_codes

    visitor.restart()
    page = visitor.get(back)

    assert current(page) == "install"
    assert 'id="operator"' not in page.text
    assert visitor.config.github.operators.users == [hub.operator.id]
    assert (hub.app.permissions, hub.app.events, hub.app.hook_url) == (PERMISSIONS, [], None)
    assert sorted(file.name for file in visitor.home.keys.iterdir()) == ["app.pem", "token"]
    assert mode(visitor.home.keys / "app.pem") == 0o600
    assert visitor.home.config_file.read_text().startswith("# Crewline's settings.")
    assert "used already" in alerts(visitor.get(back))
    assert current(visitor.get("?installation_id=1&setup_action=install")) == "install"
    assert "has a GitHub App already" in alerts(visitor.post("app", github_url=hub.url))


def test_failures_on_the_way_to_a_webhook_lose_nothing(visitor, hub):
    keys = visitor.home.keys
    (keys / "app.pem").write_text("an earlier App's key")
    back = visitor.start().create_on_github(hub, public_url=PUBLIC)
    hub.app.webhook_secret = None
    hub.app.hook_content_type = "form"

    hub.faults.fail("POST", "conversions")
    assert "reload this page" in alerts(visitor.get(back))
    hub.faults.fail("PATCH", "hook/config")
    assert "try again" in alerts(visitor.get(back))
    assert mode(keys / "registration.json") == 0o600
    visitor.restart()
    page = visitor.get()

    assert (current(page), alerts(page)) == ("install", "")
    github = visitor.config.github
    assert (keys / "app.pem").read_text() == "an earlier App's key"
    assert github.private_key_path(keys).read_text() == hub.app.pem
    assert github.webhook_secret_path(keys).read_text() == hub.app.webhook_secret
    assert mode(github.webhook_secret_path(keys)) == 0o600
    assert (hub.app.hook_url, hub.app.hook_content_type) == (f"{PUBLIC}/webhook", "json")
    assert hub.app.events == list(EVENTS)
    assert visitor.config.server.public_url == PUBLIC
    assert not (keys / "registration.json").exists()


def test_an_app_configured_by_hand_shows_the_truth(visitor, github):
    visitor.start()
    github.add_repository("acme/site", private=False)
    blank = {"operators": None, "control_repository": "acme/site"}
    visitor.crewline.connect(github, settings=blank)
    assert current(visitor.get()) == "operator"

    assert "no user named nobody" in alerts(visitor.post("operator/find", login="nobody"))
    assert "not a person" in alerts(visitor.post("operator/find", login="acme"))
    assert "another account" in alerts(visitor.post("operator", login="operator", id="0"))
    assert visitor.config.github.operators.users == []
    page = visitor.post("operator", login="operator", id=github.operator.id)

    assert current(page) == "control"
    assert "acme/site is public" in alerts(page)
    assert "<option>acme/site" not in page.text
    assert visitor.post("control", repository="acme/site").status_code == 400
    assert "cannot see" in alerts(visitor.post("control", repository="acme/other"))
    assert "is public" in alerts(visitor.post("ring"))
    assert current(visitor.post("control", repository="ACME/Crew-Control")) == "login"
    assert visitor.config.github.control_repository == "acme/crew-control"

    assert "Did you mean codex" in alerts(visitor.post("agent", integration="codx"))
    assert "crewline auth codex" in visitor.post("agent", integration="codex").text
    assert visitor.config.defaults.integration == "codex"
    visitor.post("agent", integration="claude-code")

    page = visitor.post("login", secret="hunter2")
    assert "no token or API key" in alerts(page)
    assert "hunter2" not in page.text

    github.faults.fail(times=1000)
    assert "connection to GitHub" in alerts(visitor.get())
    github.faults.clear()
    github.uninstall(github.installation)
    assert current(visitor.get()) == "install"


def test_doing_without_a_sandbox_is_an_explicit_choice_and_set_up_goes_on(visitor, hub, tmp_path):
    broken = tmp_path / "bin/bwrap"
    broken.parent.mkdir()
    broken.write_text("#!/bin/sh\necho 'bwrap: No permissions to create namespace' >&2\nexit 1\n")
    broken.chmod(0o755)
    visitor.crewline.env["PATH"] = f"{broken.parent}:{visitor.crewline.env['PATH']}"
    page = visitor.start().get()
    assert current(page) == "sandbox"
    assert "No permissions to create namespace" in alerts(page)

    assert visitor.post("sandbox").status_code == 400
    with visitor.crewline.client() as client:
        choice = {"url": "/setup/sandbox", "data": {"understood": "yes"}}
        assert client.post(**choice, headers={"Origin": "http://127.0.0.1:1"}).status_code == 403
        assert client.post(**choice, headers={"Authorization": ""}).status_code == 401
    assert visitor.config.sandbox == "bubblewrap"

    assert current(visitor.post("sandbox", understood="yes")) == "app"
    assert visitor.config.sandbox == "none"
    mistakes_in_the_first_step_are_shown_as_text(visitor, hub)


def mistakes_in_the_first_step_are_shown_as_text(visitor, hub):
    page = visitor.post("app", github_url=hub.url, name="kept", organisation='"><b>Acme')
    assert (page.status_code, current(page)) == (400, "app")
    assert '“"><b>Acme” cannot be the name' in alerts(page)
    assert "<b>" not in page.text
    assert 'value="kept"' in page.text
    assert page.headers["content-security-policy"].startswith("default-src 'none';")
    assert page.headers["content-security-policy"].endswith("form-action 'self'")
    assert visitor.post("app", github_url=hub.url, name="x" * 70_000).status_code == 413

    back = visitor.create_on_github(hub)
    hub.app.created_at -= 3601
    page = visitor.get(back)
    assert current(page) == "app"
    assert "has expired" in alerts(page)
    assert visitor.config.github is None
