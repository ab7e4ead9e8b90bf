import subprocess

import pytest

from crewline.app.config import load_config
from crewline.app.doctor import machine
from crewline.app.doctor.github import check_github
from crewline.app.doctor.programs import check_programs
from tests.app.installation import API_KEY


async def failures(crewline):
    findings = await check_github(crewline.home, load_config(crewline.home))
    return {each.name: f"{each.detail} {each.fix}" for each in findings if not each.ok}


def test_following_the_doctors_advice_makes_all_well(crewline, github, standin_agent):
    crewline.connect(github, integrations={"claude-code": {"command": [str(standin_agent)]}})
    key = crewline.home.keys / "app.pem"
    key.chmod(0o644)
    printed = crewline.run("doctor", status=1)
    fixes = [line.partition("Fix: ")[2] for line in printed.splitlines() if "Fix: " in line]
    assert fixes == ["crewline auth claude-code", f"chmod go-rwx {key}"]

    crewline.run("auth", "claude-code", "--stdin", stdin=API_KEY)
    subprocess.run(fixes[1], shell=True, check=True)
    assert crewline.run("doctor").endswith("All is well.\n")
    assert {entry.path for entry in github.app_requests("POST")} == {
        f"/app/installations/{github.installation.id}/access_tokens"
    }


def test_before_the_first_start_it_says_so_and_creates_nothing(crewline):
    assert "Fix: crewline start" in crewline.run("doctor", status=1)
    assert not crewline.home.root.exists()


@pytest.mark.parametrize(
    ("name", "says", "will_do"),
    [
        ("git", "git version 2.9.5", False),
        ("git", "git version 2.38.0 (Apple Git-9)", True),
        ("tmux", "tmux 3.1c", False),
        ("tmux", "tmux next-3.6", True),
        ("tmux", "tmux master", True),
        ("ttyd", "ttyd version 1.6.3", False),
        ("ttyd", "ttyd version 1.7.7-40e79c7", True),
    ],
)
def test_a_program_must_be_there_and_recent(crewline, tmp_path, monkeypatch, name, says, will_do):
    (tmp_path / name).write_text(f"#!/bin/sh\necho '{says}'")
    (tmp_path / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    findings = check_programs(load_config(crewline.home))
    fixes = {each.name: each.fix for each in findings if not each.ok}
    assert (name not in fixes) == will_do
    assert fixes["socat"] == "crewline doctor --fix"


def test_a_missing_cli_comes_with_its_install_command(crewline, tmp_path, monkeypatch):
    home = crewline.home.create()
    monkeypatch.setenv("PATH", str(tmp_path))
    (finding,) = machine.logins(home, load_config(home))
    assert (finding.ok, finding.fix) == (False, "crewline doctor --fix")


FAULTS = {
    "clock": (lambda g: g.clock.advance(900), "Clock", "behind GitHub's"),
    "permission": (
        lambda g: g.app.permissions.update(issues="read"),
        "Permissions",
        "issues: write",
    ),
    "approval": (lambda g: g.installation.permissions.pop("contents"), "Permissions", "approved"),
    "public": (lambda g: setattr(g.control, "private", False), "Control repository", "is public"),
    "unseen": (lambda g: g.deselect(g.installation, g.control), "Control repository", "cannot see"),
    "outage": (lambda g: g.faults.fail("GET", "^/app$", status=502), "GitHub", "502"),
}


@pytest.mark.parametrize(("spoil", "name", "words"), FAULTS.values(), ids=FAULTS)
async def test_a_fault_on_github_fails_its_own_check_only(crewline, github, spoil, name, words):
    crewline.connect(github)
    spoil(github)
    found = await failures(crewline)
    assert list(found) == [name]
    assert words in found[name]


@pytest.mark.parametrize(
    ("settings", "name"),
    [
        ({"app_id": 1}, "GitHub App"),
        ({"operators": {}}, "Operators"),
        ({"private_key": "x"}, "Key"),
    ],
)
async def test_a_wrong_setting_fails_its_own_check_only(crewline, github, settings, name):
    crewline.connect(github, settings=settings)
    assert list(await failures(crewline)) == [name]


async def test_a_suspended_or_missing_installation_is_named(crewline, github):
    crewline.connect(github)
    github.suspend(github.installation)
    assert "suspended" in (await failures(crewline))["Installations"]
    github.uninstall(github.installation)
    assert "/installations/new" in (await failures(crewline))["Installations"]


async def test_the_webhook_must_point_at_the_public_url(crewline, github):
    crewline.connect(github, server={"public_url": "https://crew.example.com"})
    assert "https://crew.example.com/webhook" in (await failures(crewline))["Webhooks"]
    github.app.hook_url = "https://crew.example.com/webhook"
    assert await failures(crewline) == {}
    (crewline.home.keys / "webhook-secret").unlink()
    assert "no secret" in (await failures(crewline))["Webhooks"]
