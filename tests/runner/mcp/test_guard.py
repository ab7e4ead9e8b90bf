"""Who gets in, asked in raw HTTP."""

import socket
import subprocess
import sys
from dataclasses import replace

import httpx
import pytest

from crewline.runner.errors import UserError
from crewline.runner.mcp import limits
from crewline.runner.mcp.capabilities import Capabilities
from crewline.runner.mcp.guard import MAX_BODY_BYTES
from crewline.runner.rates import Rate, RateLimit
from tests.runner.mcp.rig import ACCEPT, ADA, BOB, OPERATOR_TOKEN, PUBLIC, bearer, rpc

CALL = rpc("tools/call", name="list_members")


@pytest.fixture
async def http():
    async with httpx.AsyncClient(headers=ACCEPT, trust_env=False) as client:
        yield client


@pytest.fixture
def status(crew, http):
    async def post(headers, url=None):
        return (await http.post(url or crew.url, json=CALL, headers=headers)).status_code

    return post


async def test_a_capability_ends_with_its_run(crew, status):
    assert await status(bearer(crew.token)) == 200
    crew.live.remove(ADA)
    crew.live.add(replace(ADA, generation=3))
    assert await status(bearer(crew.token)) == 401
    assert await status(bearer(crew.token), crew.service_url) == 401
    assert len(crew.commands) == 1


async def test_only_a_token_that_was_issued_here_is_taken(crew, status, tmp_path):
    bobs_claims = crew.gateway.capability(BOB).partition(".")[0]
    spliced = f"{bobs_claims}.{crew.token.partition('.')[2]}"
    foreign = Capabilities(tmp_path / "another-key").issue(ADA)
    for url in (crew.url, crew.service_url):
        for token in (spliced, foreign, bobs_claims, crew.token[:-1], "."):
            assert await status(bearer(token), url) == 401
        for header in (b"Bearer", b"Bearer caf\xe9", f"Basic {crew.token}"):
            assert await status({"Authorization": header}, url) == 401
        assert await status({}, url) == 401
    assert crew.commands == []


async def test_the_agents_port_serves_only_agents_and_only_mcp(crew, status):
    assert await status(bearer(OPERATOR_TOKEN)) == 401
    assert await status(bearer(OPERATOR_TOKEN), crew.service_url) == 200
    assert await status(bearer(crew.token), crew.url.replace("/mcp", "/api/groups")) == 404


@pytest.mark.parametrize(
    ("site", "allowed"),
    [
        ({"Host": "localhost:9"}, True),
        ({"Host": "[::1]:9", "Origin": "http://[::1]:9"}, True),
        ({"Host": PUBLIC.upper(), "Origin": f"https://{PUBLIC}"}, True),
        ({"Origin": f"https://{PUBLIC}"}, True),
        ({"Host": "other.example"}, False),
        ({"Host": "127.0.0.1.other.example"}, False),
        ({"Host": "["}, False),
        ({"Origin": "https://other.example"}, False),
        ({"Origin": f"https://{PUBLIC}:8443"}, False),
        ({"Origin": "http://127.0.0.1:9"}, False),
        ({"Origin": "null"}, False),
    ],
)
async def test_host_and_origin_are_checked_before_the_token(crew, status, site, allowed):
    with_token = await status({**site, **bearer(OPERATOR_TOKEN)}, crew.service_url)
    without = await status(site, crew.service_url)
    assert (with_token, without) == ((200, 401) if allowed else (403, 403))


async def test_a_token_in_the_query_is_refused_even_beside_a_good_header(crew, http):
    for headers in ({}, bearer(crew.token)):
        reply = await http.post(crew.url, params={"token": crew.token}, json=CALL, headers=headers)
        assert reply.status_code == 400
        assert "`Authorization` header" in reply.json()["error"]["message"]
    assert crew.commands == []


async def test_replies_are_plain_json_with_no_session_and_no_stream(crew, http):
    http.headers.update(bearer(crew.token))
    client = {"name": "test", "version": "1"}
    hello = rpc("initialize", protocolVersion="2025-03-26", capabilities={}, clientInfo=client)
    reply = await http.post(crew.url, json=hello)
    assert reply.json()["result"]["protocolVersion"] == "2025-03-26"
    assert "mcp-session-id" not in reply.headers
    for method in ("GET", "DELETE"):
        assert (await http.request(method, crew.url)).status_code == 405


@pytest.mark.parametrize("version", ["2025-11-25", "2026-07-28"])
@pytest.mark.parametrize("body", [b"", b"{", b"[]", b'{"a": "\xff"}', b"[" * 100_000], ids=len)
async def test_a_malformed_body_is_a_bad_request(crew, http, version, body):
    headers = {"Content-Type": "application/json", "MCP-Protocol-Version": version}
    reply = await http.post(crew.url, content=body, headers=headers | bearer(crew.token))
    assert reply.status_code == (413 if body.startswith(b"[[") else 400)
    assert reply.json()["error"]["message"]


async def test_an_oversized_body_is_refused_however_it_is_sent(crew, http):
    async def chunks():
        for _ in range(4):
            yield b" " * (MAX_BODY_BYTES // 2)

    for content in (b" " * (MAX_BODY_BYTES + 1), chunks()):
        reply = await http.post(crew.url, content=content, headers=bearer(crew.token))
        assert reply.status_code == 413
        assert "1,048,576" in reply.json()["error"]["message"]


async def test_one_caller_is_limited_and_the_others_are_not(crew, http, status, monkeypatch):
    monkeypatch.setattr(crew.gateway._limit, "_rate", Rate(3, 0.001))
    assert [await status(bearer(crew.token)) for _ in range(4)] == [200, 200, 200, 429]
    reply = await http.post(crew.service_url, json=CALL, headers=bearer(crew.token))
    assert reply.status_code == 429
    assert 0 < int(reply.headers["Retry-After"]) <= 1000
    assert await status(bearer(crew.gateway.capability(BOB))) == 200
    assert await status(bearer(OPERATOR_TOKEN), crew.service_url) == 200


def test_the_limit_allows_a_burst_and_a_steady_rate_and_saves_up_no_more():
    now = 0.0
    limit = RateLimit(limits.RATE, lambda: now)

    def taken():
        return sum(limit.take("ada") == 0 for _ in range(5000))

    assert taken() == 2000
    now += 1
    assert taken() == 300
    now += 3600
    assert taken() == 2000


async def test_listening_is_idempotent_and_gives_up_a_port_that_was_taken(crew, status):
    port = crew.port
    assert await crew.gateway.listen() == port
    await crew.close()
    with socket.create_server(("127.0.0.1", port)):
        await crew.open()
    assert crew.port != port
    assert await status(bearer(crew.token)) == 200


def test_the_key_is_private_and_an_empty_one_signs_nothing(tmp_path):
    key = tmp_path / "keys/key"
    Capabilities(key).issue(ADA)
    assert key.stat().st_mode & 0o777 == 0o600
    key.write_text("")
    with pytest.raises(UserError, match="damaged"):
        Capabilities(key).issue(ADA)


def test_the_sdk_is_not_loaded_to_listen_or_to_issue(tmp_path):
    script = """
import asyncio, pathlib, sys
from crewline.runner.mcp import Gateway
from crewline.runner.places import Places
from crewline.runner.values import Caller

async def main():
    gateway = Gateway(Places(*[pathlib.Path.cwd()] * 3), None, None, None, None)
    await gateway.listen()
    gateway.capability(Caller("group", "agent", 1, 1))
    await gateway.close()
    print("mcp" in sys.modules)
    gateway.warm()
    await gateway.close()
    print("mcp" in sys.modules)

asyncio.run(main())
"""
    ran = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True)
    assert (ran.stdout.split(), ran.stderr) == ([b"False", b"True"], b"")
