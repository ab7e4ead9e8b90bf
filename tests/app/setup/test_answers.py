from urllib.parse import parse_qs, urlsplit

import pytest

from crewline.app.setup import answers
from crewline.app.setup.manifest import EVENTS, PERMISSIONS, PURPOSES, prefilled_url
from crewline.runner.errors import UserError


@pytest.mark.parametrize(
    ("field", "typed", "clean"),
    [
        ("github_url", "", "https://github.com"),
        ("github_url", " WWW.GitHub.com/acme ", "https://github.com"),
        ("github_url", "git.example.com:8443/api/v3/", "https://git.example.com:8443"),
        ("organisation", "\u00a0@Acme\r\n", "Acme"),
        ("organisation", "https://github.com/orgs/acme/", "acme"),
        ("organisation", " ", None),
        ("public_url", "Crew.example.com/", "https://crew.example.com"),
        ("public_url", "https://crew.example.com/webhook", "https://crew.example.com"),
        ("name", " my\u00a0 crew ", "my crew"),
    ],
)
def test_an_answer_as_people_type_it(field, typed, clean):
    assert getattr(answers.plan({field: typed}), field) == clean


@pytest.mark.parametrize(
    ("field", "typed", "cause"),
    [
        ("github_url", "http://git.example.com", "unencrypted"),
        ("github_url", "ftp://git.example.com", "not a plain web address"),
        ("github_url", "https://a;b.example.com", "not a plain web address"),
        ("github_url", "https://me:pass@git.example.com", "not a plain web address"),
        ("organisation", "Acme Inc.", "cannot be the name of an organisation"),
        ("organisation", "acme/widgets", "cannot be the name of an organisation"),
        ("public_url", "localhost:7433", "GitHub cannot reach localhost"),
        ("public_url", "http://[::1]", "GitHub cannot reach"),
        ("name", "x" * 35, "34 characters"),
    ],
)
def test_a_bad_answer_names_its_cause(field, typed, cause):
    with pytest.raises(UserError, match=cause):
        answers.plan({field: typed})


def test_suggested_names_fit_and_differ():
    assert answers.app_name(answers.suggested_name()) != answers.suggested_name()


def test_every_permission_is_explained():
    assert PURPOSES.keys() == PERMISSIONS.keys()


def test_the_prefilled_form_asks_for_events_only_with_a_hook():
    polling = parse_qs(urlsplit(prefilled_url(answers.plan({}))).query)
    assert {name: polling[name][0] for name in PERMISSIONS} == PERMISSIONS
    assert polling["webhook_active"] == ["false"]
    assert "events[]" not in polling

    url = urlsplit(prefilled_url(answers.plan({"organisation": "a", "public_url": "a.example"})))
    assert url.path == "/organizations/a/settings/apps/new"
    assert parse_qs(url.query)["events[]"] == list(EVENTS)
    assert parse_qs(url.query)["webhook_url"] == ["https://a.example/webhook"]
