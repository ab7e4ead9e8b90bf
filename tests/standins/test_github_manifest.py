"""Making an App from a manifest, and installing it."""

import html
import json

import httpx
import pytest

from tests.standins.github.client import client

MANIFEST = {
    "name": "My Crew",
    "url": "https://example.com",
    "redirect_url": "http://127.0.0.1:1/created",
    "setup_url": "http://127.0.0.1:1/installed",
    "default_permissions": {"issues": "write"},
}
HOOK = {"hook_attributes": {"url": "https://example.com/webhook"}}


@pytest.fixture
def github(github_without_app):
    return github_without_app


def submit(github, changes, *, prefix="/organizations/acme", name="My Crew"):
    form = {"manifest": json.dumps(MANIFEST | changes), "name": name}
    return client(github).post(f"{github.url}{prefix}/settings/apps/new?state=S", data=form)


def convert(github, submitted):
    code = httpx.URL(submitted.headers["Location"]).params["code"]
    return client(github).post(f"/app-manifests/{code}/conversions")


@pytest.mark.parametrize(("prefix", "owner"), [("", "operator"), ("/organizations/acme", "acme")])
def test_a_code_converts_once(github, prefix, owner):
    submitted = submit(github, {}, prefix=prefix)
    assert httpx.URL(submitted.headers["Location"]).params["state"] == "S"
    app = convert(github, submitted).json()
    assert (app["slug"], app["owner"]["login"], app["webhook_secret"]) == ("my-crew", owner, None)
    assert convert(github, submitted).status_code == 404


def test_a_code_lasts_an_hour(github):
    submitted = submit(github, HOOK)
    github.clock.advance(3601)
    assert convert(github, submitted).status_code == 404


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"url": ""}, '"url" wasn\'t supplied'),
        ({"hook_attributes": {"active": False}}, "Hook url cannot be blank"),
        ({"default_events": ["issues"]}, "Hook url cannot be blank"),
        ({"hook_attributes": {"url": "http://localhost:1/"}}, "isn't reachable"),
        (HOOK | {"default_events": ["installation"]}, "unsupported: installation"),
        (HOOK | {"default_events": ["pull_request"]}, "not supported by permissions"),
    ],
)
def test_refused_manifests(github, changes, reason):
    assert reason in html.unescape(submit(github, changes).text)
    assert github.apps == []


def test_names_are_short_and_unique(github):
    assert "longer than 34" in submit(github, {}, name="x" * 35).text
    submit(github, {})
    assert "already taken" in submit(github, {}, name="my crew").text


def test_installing_leads_to_the_setup_url(github):
    page = convert(github, submit(github, {})).json()["html_url"] + "/installations/new"
    assert "acme/widgets" in client(github).get(page).text
    done = client(github).post(page, data={"acme/widgets": "on"})
    query = f"installation_id={github.installation.id}&setup_action=install"
    assert done.headers["Location"] == f"{MANIFEST['setup_url']}?{query}"
    assert github.covered_by(github.installation) == [github.repo]
