"""An outside MCP client and the real service."""

import json
from contextlib import closing

import httpx
import pytest

from crewline.runner.sandbox import PYTHON
from tests.app.installation import Installation
from tests.runner.mcp.rig import ACCEPT, PUBLIC, bearer, rpc, sdk_client
from tests.support.waiting import eventually


@pytest.fixture(scope="module")
def crewline(tmp_path_factory):
    installation = Installation(tmp_path_factory.mktemp("mcp"))
    installation.configure(server={"public_url": f"https://{PUBLIC}"})
    with installation.detached():
        yield installation


def access(crewline, *options):
    printed = json.loads(crewline.run("mcp-token", "--json", *options))
    return printed["url"], printed["token"]


def ping(url, headers):
    return httpx.post(url, json=rpc("ping"), headers=ACCEPT | headers, trust_env=False).status_code


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_an_operator_reaches_the_runner(crewline, mode):
    async with sdk_client(*access(crewline), mode) as client:
        listed = await client.call_tool("list_groups", {})
        unknown = await client.call_tool("list_members", {"group": "nowhere"})
    assert listed.structured_content == {"groups": []}
    assert unknown.is_error
    assert "nowhere" in unknown.content[0].text


def test_the_verb_prints_what_a_client_needs(crewline):
    url, token = access(crewline)
    printed = crewline.run("mcp-token")
    for needed in (url, f"https://{PUBLIC}/mcp", f"Authorization: Bearer {token}"):
        assert needed in printed
    assert (crewline.home.keys / "mcp-token").stat().st_mode & 0o777 == 0o600


def test_neither_token_opens_the_others_door(crewline):
    url, token = access(crewline)
    assert ping(url, bearer(crewline.home.token())) == 401
    with crewline.client() as client:
        assert client.get("/api/groups").status_code == 200
        assert client.get("/api/groups", headers=bearer(token)).status_code == 401


def test_a_token_ends_at_once_when_it_is_replaced_or_deleted(crewline):
    url, old = access(crewline)
    crewline.run("rotate", "mcp-token")
    _, new = access(crewline)
    assert (ping(url, bearer(old)), ping(url, bearer(new))) == (401, 200)
    (crewline.home.keys / "mcp-token").unlink()
    assert (ping(url, bearer(new)), ping(url, {"Authorization": "Bearer"})) == (401, 401)


def test_behind_a_proxy_only_the_public_name_is_answered(crewline):
    url, token = access(crewline)
    assert ping(url, bearer(token) | {"Host": PUBLIC, "Origin": f"https://{PUBLIC}"}) == 200
    assert ping(url, bearer(token) | {"Host": "other.example"}) == 403


def test_a_refusal_reaches_a_client_that_is_still_sending(crewline):
    url, token = access(crewline)
    reply = httpx.post(url, content=b" " * 20_000_000, headers=bearer(token), trust_env=False)
    assert reply.status_code == 413


AGENT = """
import json, os, sys, tty
here = sys.argv[1]
tty.setraw(0)
with open(f"{here}.new", "w") as file:
    json.dump(os.environ["CREWLINE_TOKEN"], file)
os.rename(f"{here}.new", f"{here}.token")
print("ready", flush=True)
with open(f"{here}.input", "ab", buffering=0) as file:
    while chunk := os.read(0, 65536):
        file.write(chunk)
"""


async def test_an_agents_capability_sends_as_that_agent_until_it_stops(tmp_path):
    (folder := tmp_path / "project").mkdir()
    names = ("ada", "bob")
    plain = {"kind": "plain", "ready_text": "ready"}
    crewline = Installation(tmp_path)
    crewline.configure(
        integrations={
            name: plain | {"command": [str(PYTHON), "-c", AGENT, name]} for name in names
        },
        groups={
            "team": {
                "folder": str(folder),
                "agents": [{"id": name, "integration": name} for name in names],
            }
        },
    )
    with closing(crewline):
        crewline.serve()
        crewline.run("start", "team")
        url, _ = access(crewline)
        await eventually(
            lambda: (folder / "ada.token").exists() and (folder / "bob.input").exists()
        )
        token = json.loads((folder / "ada.token").read_text())
        async with sdk_client(url, token, "auto") as ada:
            assert (await ada.call_tool("send_dm", {"to": "ada", "text": "Me"})).is_error
            sent = await ada.call_tool("broadcast_group", {"text": "Hello, all"})
            await ada.call_tool("report_progress", {"summary": "Stuck.", "blocker": "A key."})
            flagged = await ada.call_tool("list_agent_statuses", {"attention_only": True})
        assert [to["agent"] for to in sent.structured_content["recipients"]] == ["bob"]
        assert [agent["id"] for agent in flagged.structured_content["agents"]] == ["ada"]
        await eventually(lambda: b"Hello, all" in (folder / "bob.input").read_bytes())
        assert b"Message 1 from 'ada' (ada)" in (folder / "bob.input").read_bytes()
        crewline.run("stop", "ada")
        assert ping(url, bearer(token)) == 401
