"""Credentials, polling, limits and faults, over HTTP."""

import time
from email.utils import parsedate_to_datetime

import httpx
import jwt
import pytest
from cryptography.hazmat.primitives.asymmetric import rsa

from tests.standins.github.client import client
from tests.standins.github.clock import iso


@pytest.fixture
def bot(github):
    with client(github, github.installation_token()) as http:
        yield http


def post(http, issue, body="Hello"):
    return http.post(f"{issue.path}/comments", json={"body": body})


def bodies(response):
    return [each["body"] for each in response.json()]


@pytest.mark.parametrize(
    ("skew", "status", "claim"), [(-45, 200, ""), (-120, 401, "iat"), (600, 401, "exp")]
)
def test_a_jwt_is_judged_by_githubs_clock(github, skew, status, claim):
    http = client(github, github.app_jwt())
    github.clock.advance(skew)
    response = http.get("/app")
    assert response.status_code == status
    assert claim in response.text
    shown = parsedate_to_datetime(response.headers["Date"]).timestamp()
    assert shown == pytest.approx(time.time() + skew, abs=5)


def test_a_jwt_needs_the_right_key_and_a_short_life(github):
    now = github.clock.now()
    claims = {"iss": str(github.app.id), "iat": now, "exp": now + 60}
    wrong_key = jwt.encode(claims, rsa.generate_private_key(65537, 2048), "RS256")
    for token in (wrong_key, github.app_jwt(exp=now + 700)):
        assert client(github, token).get("/app").status_code == 401


def test_each_credential_has_its_own_routes(github, repo, bot):
    assert bot.get("/app").status_code == 401
    assert bot.get("/user").status_code == 403
    assert client(github, github.app_jwt()).get(repo.path).status_code == 401
    assert client(github).get(repo.path).status_code == 404
    assert bot.get(repo.path, headers={"User-Agent": ""}).status_code == 403


def test_tokens_narrow_and_never_widen(github, issue, control):
    def mint(**narrowing):
        path = f"/app/installations/{github.installation.id}/access_tokens"
        return client(github, github.app_jwt()).post(path, json=narrowing)

    minted = mint(repositories=["widgets"], permissions={"issues": "read"})
    narrow = client(github, minted.json()["token"])
    assert narrow.get(issue.path).status_code == 200
    assert narrow.get(control.path).status_code == 404
    refused = post(narrow, issue)
    assert refused.status_code == 403
    assert refused.headers["X-Accepted-GitHub-Permissions"] == "issues=write"
    assert mint(permissions={"workflows": "write"}).status_code == 422
    github.suspend(github.installation)
    assert (mint().status_code, narrow.get(issue.path).status_code) == (403, 403)


def test_a_token_lasts_an_hour(github, repo, bot):
    github.clock.advance(3590)
    assert bot.get(repo.path).status_code == 200
    github.clock.advance(10)
    assert bot.get(repo.path).status_code == 401


async def test_commenting_on_a_pull_request_needs_that_permission(github, repo, issue):
    await repo.commit({"a.py": ""}, branch="fix")
    http = client(github, github.installation_token(permissions={"issues": "write"}))
    assert post(http, issue).status_code == 201
    assert post(http, await repo.open_pull("fix")).status_code == 403


def test_rights_held_through_a_team_count(github, repo, bot):
    def permission():
        return bot.get(f"{repo.path}/collaborators/ada/permission").json()["permission"]

    ada = github.add_user("ada")
    assert permission() == "none"
    repo.private = False
    assert permission() == "read"
    repo.grant(github.add_team("acme/core", [ada]), "maintain")
    assert permission() == "write"


async def test_polling_lists_sort_filter_and_page(github, repo, issue, bot):
    github.clock.freeze()
    first, *_ = [await issue.comment(body) for body in "abc"]
    github.clock.advance(1)
    await first.edit("A")
    path, order = f"{repo.path}/issues/comments", {"sort": "updated", "direction": "asc"}

    page = bot.get(path, params=order | {"per_page": 2})
    assert bodies(page) + bodies(bot.get(page.links["next"]["url"])) == ["b", "c", "A"]
    assert bodies(bot.get(path, params={"direction": "desc"})) == ["A", "b", "c"]
    since = {"since": iso(first.updated_at)}
    assert bodies(bot.get(path, params=since)) == ["A"]
    github.since_is_inclusive = False
    assert bodies(bot.get(path, params=since)) == []
    assert bot.get(path, params={"since": "2027-01-02 09:16:36.2+00:00"}).status_code == 422


async def test_etags_belong_to_one_token_and_cost_nothing(github, repo, issue, bot):
    path = f"{repo.path}/issues/comments"
    unchanged = {"If-None-Match": bot.get(path).headers["ETag"]}
    assert bot.get(path, headers=unchanged).status_code == 304
    assert (github.limits.counted, github.limits.not_modified) == (1, 1)
    renewed = client(github, github.installation_token())
    assert renewed.get(path, headers=unchanged).status_code == 200
    await issue.comment("News")
    assert bot.get(path, headers=unchanged).status_code == 200


async def test_refused_writes(github, repo, issue, bot):
    assert post(bot, issue, "é" * 131_073).status_code == 422
    assert post(bot, issue, " ").status_code == 422
    await issue.lock()
    assert "locked" in post(bot, issue).json()["message"]
    await issue.delete()
    assert post(bot, issue).status_code == 410
    await repo.archive()
    assert "archived" in post(bot, issue).json()["message"]
    assert issue.comments == []


async def test_a_renamed_repository_redirects(repo, issue, bot):
    old = issue.path
    await repo.rename("gadgets")
    assert bot.get(old).status_code == 301
    moved = bot.post(f"{old}/comments", json={"body": "Hello"}, follow_redirects=True)
    assert [each.status_code for each in (*moved.history, moved)] == [307, 201]
    assert f"/repositories/{repo.id}/" in str(moved.url)


def test_content_limits_bind_the_app_alone(github, issue, operator):
    def app():
        return client(github, github.installation_token())

    github.clock.freeze()
    github.limits.per_hour = 81
    bot, person = app(), client(github, operator.token)
    assert [post(bot, issue).status_code for _ in range(81)] == [201] * 80 + [403]
    assert {post(person, issue).status_code for _ in range(90)} == {201}
    github.clock.advance(int(post(bot, issue).headers["Retry-After"]))
    assert post(bot, issue).status_code == 201
    assert int(post(app(), issue).headers["Retry-After"]) > 3000


def test_a_spent_quota_is_403_in_rest_and_200_in_graphql(github, repo, bot):
    github.limits.primary = 1
    assert bot.get(repo.path).status_code == 200
    spent = bot.get(repo.path)
    assert (spent.status_code, spent.headers["X-RateLimit-Remaining"]) == (403, "0")
    assert "Retry-After" not in spent.headers
    github.limits.exhaust(github.installation, "graphql")
    answer = bot.post(github.graphql_url, json={"query": "{ viewer { login } }"})
    assert (answer.status_code, answer.json()["errors"][0]["type"]) == (200, "RATE_LIMITED")


def test_faults_come_before_or_after_the_write(github, issue, operator, bot):
    github.faults.fail("POST", "/comments$", status=429, retry_after=7)
    github.faults.fail("POST", "/comments$", status=502, stored=True)
    github.faults.hang("POST", "/comments$")
    assert post(client(github, operator.token), issue, "spared").status_code == 201
    assert post(bot, issue, "refused").headers["Retry-After"] == "7"
    assert post(bot, issue, "502").status_code == 502
    bot.timeout = 0.3
    with pytest.raises(httpx.ReadTimeout):
        post(bot, issue, "hung")
    assert [comment.body for comment in issue.comments] == ["spared", "502", "hung"]
    assert [entry.status for entry in github.app_requests("POST")] == [429, 502, None]


def test_latency_is_added_to_each_call(github, repo, bot):
    github.faults.latency = 0.05
    assert bot.get(repo.path).elapsed.total_seconds() >= 0.05


def test_an_unknown_route_fails_the_test(github, repo, bot):
    assert bot.get(f"{repo.path}/stargazers").status_code == 404
    assert github.problems.pop() == "unknown route: GET /repos/acme/widgets/stargazers"
