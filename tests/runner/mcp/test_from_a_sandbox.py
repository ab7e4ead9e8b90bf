"""The way from a sandbox to the gateway: its one relay, then its proxy."""

import json
import tempfile
from contextlib import closing
from pathlib import Path

import httpx
import pytest

from crewline.runner.errors import UserError
from crewline.runner.mcp import mcp_url
from crewline.runner.sandbox import (
    PROXY_PORT,
    PROXY_SOCKET,
    PYTHON,
    Confinement,
    Sandbox,
    serve_proxy,
)
from tests.runner.mcp.rig import ACCEPT, ADA, bearer, rpc
from tests.support.gates import gate_for

CLIENT = """
import os, sys, urllib.request
headers = {
    "Authorization": "Bearer " + os.environ["TOKEN"],
    "Content-Type": "application/json",
    "Accept": "application/json",
}
request = urllib.request.Request(sys.argv[1], sys.stdin.buffer.read(), headers)
sys.stdout.buffer.write(urllib.request.urlopen(request).read())
"""


@pytest.fixture
def sockets():
    with tempfile.TemporaryDirectory(dir="/tmp") as short:
        yield Path(short)


async def test_a_sandboxed_agent_calls_a_tool(crew, sockets, tmp_path):
    text = "é" * 200_000
    call = rpc("tools/call", name="send_dm", arguments={"to": "Bob", "text": text})
    (workdir := tmp_path / "work").mkdir()
    with closing(await serve_proxy(sockets / PROXY_SOCKET, gate_for(), mcp_port=crew.port)):
        ran = await Sandbox(True, ()).run(
            [str(PYTHON), "-c", CLIENT, mcp_url(crew.port, sandboxed=True)],
            Confinement(workdir, sockets=sockets, env={"TOKEN": crew.token}),
            stdin=json.dumps(call).encode(),
        )
    assert ran.returncode == 0, ran.stderr
    assert json.loads(ran.stdout)["result"]["structuredContent"]["number"] == 12
    assert (crew.commands[0].sender, crew.commands[0].text) == (ADA.agent, text)


@pytest.mark.parametrize(
    ("served", "paths", "statuses"),
    [
        (True, ["/mcp", "/mcp", "/api/groups"], [200, 200, 404]),
        (True, ["/api/groups", "/mcpx"], [400, 400]),
        (False, ["/mcp"], [400]),
    ],
)
async def test_the_proxy_hands_over_only_a_connection_that_begins_with_mcp(
    crew, sockets, served, paths, statuses
):
    proxy = await serve_proxy(
        sockets / PROXY_SOCKET, gate_for(), mcp_port=crew.port if served else None
    )
    transport = httpx.AsyncHTTPTransport(uds=str(sockets / PROXY_SOCKET))
    with closing(proxy):
        async with httpx.AsyncClient(
            transport=transport,
            base_url=f"http://127.0.0.1:{PROXY_PORT}",
            headers=ACCEPT | bearer(crew.token),
        ) as http:
            replies = [await http.post(path, json=rpc("ping")) for path in paths]
    assert [reply.status_code for reply in replies] == statuses


def test_no_other_server_can_take_the_port_that_tokens_are_sent_to(sockets, tmp_path):
    confinement = Confinement(tmp_path, sockets=sockets, ports={PROXY_PORT: "model"})
    with pytest.raises(UserError, match=f"Port {PROXY_PORT} is the sandbox's own"):
        Sandbox(True, ()).launch(["true"], confinement)
