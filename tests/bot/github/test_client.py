import asyncio
import os
import subprocess
import sys

import httpx
import pytest
import respx

from crewline.bot.github import GitHub, RateLimited, Refused, Unavailable
from crewline.bot.github.connection import complaint, error_codes
from crewline.bot.github.limits import is_throttled
from crewline.bot.settings import GitHubServer, GitHubSettings
from crewline.runner.errors import UserError


def mints(github):
    return len(github.app_requests("POST", "/access_tokens$"))


@pytest.mark.parametrize(
    ("url", "rest", "graphql"),
    [
        ("https://GitHub.com/", "https://api.github.com", "https://api.github.com/graphql"),
        ("https://git.example", "https://git.example/api/v3", "https://git.example/api/graphql"),
        ("https://acme.ghe.com", "https://api.acme.ghe.com", "https://api.acme.ghe.com/graphql"),
    ],
)
def test_api_urls_follow_from_the_site(url, rest, graphql):
    server = GitHubServer(url=url)
    assert (server.rest_url, server.graphql_url) == (rest, graphql)


def test_types_load_without_the_http_libraries():
    heavy = "{'githubkit', 'httpx', 'jwt', 'cryptography'}"
    code = f"import sys, crewline.bot.intake; assert not {heavy} & sys.modules.keys()"
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize(("pem", "cause"), [(None, "Cannot read"), ("junk", "not an unencrypted")])
async def test_an_unusable_key_is_named(github, tmp_path, pem, cause):
    if pem:
        (tmp_path / "app.pem").write_text(pem)
    with pytest.raises(UserError, match=cause):
        async with GitHub.open(GitHubSettings(url=github.url, app_id=1), tmp_path):
            pass


async def test_concurrent_calls_share_one_token_and_one_renewal(get, client, github):
    await asyncio.gather(*(get() for _ in range(10)))
    assert mints(github) == 1
    github.expire_tokens()
    await asyncio.gather(*(get() for _ in range(10)))
    assert mints(github) == 2
    assert github.tokens.keys() <= client.secrets()


async def test_a_call_70_minutes_later_gets_a_fresh_token(get, github):
    await get()
    github.clock.advance(70 * 60)
    assert (await get()).status_code == 200


async def test_a_token_that_is_not_yet_accepted_is_not_replaced_again(get, github):
    github.faults.fail("GET", "/repos/", status=401, times=4)
    for _ in range(2):
        with pytest.raises(Unavailable):
            await get()
    await get()
    assert mints(github) == 2


@pytest.mark.parametrize(
    ("skew", "named"),
    [(-45, ""), (45, ""), (-3600, "s ahead of GitHub"), (3600, "s behind GitHub")],
)
async def test_clock_drift_is_survived_and_named_if_large(client, github, caplog, skew, named):
    github.clock.advance(skew)
    assert (await client.identity()).slug == github.app.slug
    assert client.clock.now() == pytest.approx(github.clock.time(), abs=3)
    assert named in caplog.text if named else client.clock.problem is None


@pytest.mark.parametrize(
    ("fault", "wait"),
    [
        ({"status": 403, "retry_after": 30}, 30),
        ({"status": 429, "retry_after": 30}, 30),
        ({"status": 403}, 60),
        ({"status": 429, "message": "Slow down"}, 60),
        ({"status": 422, "message": "was submitted too quickly"}, 60),
    ],
)
async def test_a_rate_limit_is_remembered_for_its_installation(get, client, github, fault, wait):
    elsewhere = github.add_repository("other/tools")
    other = github.install(elsewhere.owner)
    github.faults.fail("GET", "/repos/acme", **fault)
    for _ in range(2):
        with pytest.raises(RateLimited) as raised:
            await get()
        assert raised.value.retry_after == pytest.approx(wait, abs=3)
    assert len(github.app_requests("GET", "/repos/acme")) == 1
    await client.request("GET", elsewhere.path, installation=other.id)

    github.clock.advance(wait + 2)
    await client.identity()
    await get()


async def test_a_spent_graphql_quota_leaves_rest_alone(get, client, github):
    github.limits.exhaust(github.installation, "graphql", seconds=500)
    with pytest.raises(RateLimited) as raised:
        await client.graphql("{ nodes(ids: []) { id } }", {}, installation=github.installation.id)
    assert raised.value.retry_after == pytest.approx(500, abs=3)
    await get()


async def test_a_list_from_graphql_has_no_gaps_unless_it_was_asked_for_by_id(client, github):
    answer = {"nodes": [None, {"comments": {"nodes": [None, {"reactions": {"nodes": None}}]}}]}
    await client.token(github.installation.id)
    with respx.mock as mock:
        mock.post(github.graphql_url).respond(json={"data": answer})
        data = await client.graphql("", {}, installation=github.installation.id)
    assert data == {"nodes": [None, {"comments": {"nodes": [{"reactions": {"nodes": []}}]}}]}


@pytest.mark.parametrize(
    ("answer", "error"),
    [
        ({"data": None}, Unavailable),
        ({"errors": [{"type": "SERVICE_UNAVAILABLE", "message": "Try later"}]}, Unavailable),
        ({"errors": [{"type": "FORBIDDEN", "message": "Not accessible"}]}, Refused),
    ],
)
async def test_an_outage_of_graphql_is_no_refusal(client, github, answer, error):
    await client.token(github.installation.id)
    with respx.mock as mock:
        mock.post(github.graphql_url).respond(json=answer)
        with pytest.raises(error):
            await client.graphql("", {}, installation=github.installation.id)


async def test_a_plain_403_is_a_refusal(get, github):
    github.faults.fail("GET", status=403, message="Resource not accessible by integration")
    with pytest.raises(Refused, match="not accessible"):
        await get()


@pytest.mark.parametrize(
    ("status", "error", "throttled"),
    [
        (422, {"code": "abuse"}, True),
        (200, {"type": "RATE_LIMITED"}, True),
        (422, {"code": "custom", "message": "No commits between abuse and fix/rate_limit"}, False),
        (422, "Line could not be resolved", False),
    ],
)
def test_a_quoted_name_is_no_rate_limit(status, error, throttled):
    response = httpx.Response(status, json={"errors": [error]})
    assert is_throttled(status, {}, complaint(response), error_codes(response)) is throttled


async def test_proxy_settings_stop_only_the_calls_that_need_them(github, tmp_path, monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("ALL_PROXY", f"socks://me:hunter2@{httpx.URL(github.url).netloc.decode()}")
    monkeypatch.setenv("NO_PROXY", "fe80::/10, [::1], 127.0.0.1")
    github.write_keys(tmp_path)
    async with GitHub.open(
        GitHubSettings(url=github.url, app_id=github.app.id), tmp_path
    ) as client:
        assert (await client.identity()).id == github.app.id
        monkeypatch.delenv("NO_PROXY")
        with pytest.raises(Unavailable, match=r"127.0.0.1: set HTTP_PROXY to an http\(s\):// URL$"):
            await client.request("GET", "/app", installation=None)


async def test_a_failed_post_is_sent_once(client, github, repo, issue):
    github.faults.fail("POST", "/comments$", status=502, stored=True)
    github.faults.hang("POST", "/comments$", seconds=0)
    path = f"{repo.path}/issues/{issue.number}/comments"
    for _ in range(2):
        with pytest.raises(Unavailable):
            await client.request(
                "POST", path, installation=github.installation.id, json={"body": "hi"}
            )
    assert len(issue.comments) == 2


async def test_a_post_follows_a_rename(client, github, repo, issue):
    path = f"{repo.path}/issues/{issue.number}/comments"
    await repo.rename("gadgets")
    await client.request("POST", path, installation=github.installation.id, json={"body": "hi"})
    assert [comment.body for comment in issue.comments] == ["hi"]


@pytest.mark.parametrize(
    "answer",
    [
        httpx.Response(301, headers={"Location": "https://elsewhere.invalid/x"}),
        httpx.Response(200, json=[], headers={"Link": '<https://elsewhere.invalid/x>; rel="next"'}),
    ],
)
async def test_no_credential_goes_to_another_origin(client, github, answer):
    with respx.mock(assert_all_called=False) as mock:
        mock.get(f"{github.api}/app/installations").mock(answer)
        elsewhere = mock.get("https://elsewhere.invalid/x").respond(json=[])
        with pytest.raises(Refused, match=r"elsewhere\.invalid"):
            _ = [each async for each in client.pages("/app/installations", installation=None)]
    assert not elsewhere.called


async def test_cached_pages_cost_nothing_and_hide_nothing(client, github, repo, issue):
    cache = {}

    async def count():
        path = f"{repo.path}/issues/{issue.number}/comments"
        listing = client.pages(path, installation=github.installation.id, cache=cache)
        return len([each async for each in listing])

    for number in range(100):
        await issue.comment(str(number))
    assert await count() == 100
    await issue.comment("one more")
    assert await count() == 101
    await count()
    counted = github.limits.counted
    assert await count() == 101
    assert github.limits.counted == counted
