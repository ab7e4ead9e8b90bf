"""The proxy on the wire. A namespace is slow to start, so one test makes all the checks."""

import asyncio
import base64
import ssl
import subprocess
from contextlib import suppress

import httpx
import pytest

from crewline.runner.integrations.routes import Route
from crewline.runner.network import grants
from crewline.runner.network.commands import HostRule, RevokeHost
from crewline.runner.network.guard import Guard
from crewline.runner.network.handlers import HostCommands
from crewline.runner.network.visitors import Visitor
from crewline.runner.sandbox import serve_proxy, wire
from crewline.runner.sandbox.keyholder import serve_route
from crewline.runner.settings import RunnerSettings
from crewline.runner.storage import Database
from tests.support.gates import gate_for
from tests.support.internet import internet

pytestmark = pytest.mark.offline


class Site:
    """Every name leads to a server on port 4000 that sends back what it got."""

    def __init__(self, folder, looked_up):
        self.folder, self.looked_up = folder, looked_up

    async def ask(self, request, *, finish=True):
        reader, writer = await asyncio.open_unix_connection(self.folder / "proxy")
        writer.write(request.encode())
        if finish:
            writer.write_eof()
        answer = await reader.read()
        writer.close()
        return answer.decode()


async def echo(reader, writer):
    with suppress(TimeoutError):
        while chunk := await asyncio.wait_for(reader.read(1 << 20), 5):
            writer.write(chunk)
            if chunk.endswith(b"hi"):
                break
    writer.close()


async def test_the_proxy(short_path, monkeypatch):
    gate = gate_for("*.test:4000", "private.named.test:4000", "model.example:4000")
    async with (
        internet(monkeypatch) as net,
        await asyncio.start_server(echo, "0.0.0.0", 4000),
        await serve_proxy(short_path / "proxy", gate),
    ):
        site = Site(short_path, net.looked_up)
        await carries_what_is_allowed(site)
        await says_why_it_refuses(site)
        await closes_what_is_revoked(short_path)
        await adds_the_credential(site)
        await goes_through_an_upstream_proxy(site, monkeypatch)
        monkeypatch.setattr(wire, "HEAD_SECONDS", 0.01)
        assert (await site.ask("CONNECT", finish=False)).startswith("HTTP/1.1 408 ")


async def carries_what_is_allowed(site):
    payload = "x" * 3_000_000
    answer = await site.ask(f"CONNECT A.test:4000 HTTP/1.1\r\n\r\n{payload}")
    assert answer == f"HTTP/1.1 200 Connection established\r\n\r\n{payload}"
    assert site.looked_up == ["a.test"]
    answer = await site.ask(
        "POST http://private.named.test:4000/v1?a=b HTTP/1.1\r\nHost: other\r\n"
        "Proxy-Authorization: x\r\nConnection: keep-alive\r\nContent-Length: 2\r\n\r\nhi"
        "GET http://other.example/ HTTP/1.1\r\nHost: other.example\r\n\r\n"
    )
    assert answer == (
        "POST /v1?a=b HTTP/1.1\r\nHost: private.named.test:4000\r\n"
        "Content-Length: 2\r\nConnection: close\r\n\r\nhi"
    )


async def closes_what_is_revoked(folder):
    settings = RunnerSettings(network={"others": "refuse"})
    guard = Guard(lambda: settings)
    async with (
        Database.open(folder / "db") as db,
        await serve_proxy(folder / "revoking", guard.gate(Visitor("shell"))),
    ):
        await db.migrate(grants.SCHEMA)
        hosts = ("kept.test:4000", "revoked.test:4000")
        async with db.write() as tx:
            rules = [HostRule(host, True, "everywhere", "everywhere") for host in hosts]
            await guard.grants.add(tx, grants.EVERYWHERE, rules)
        kept, revoked = [await asyncio.open_unix_connection(folder / "revoking") for _ in hosts]
        for (reader, writer), host in zip((kept, revoked), hosts, strict=True):
            writer.write(f"CONNECT {host} HTTP/1.1\r\n\r\n".encode())
            assert b" 200 " in await reader.readuntil(b"\r\n\r\n")
        await HostCommands(db, guard).revoke_host(RevokeHost(hosts[1]))
        assert await revoked[0].read() == b""
        # Had it only lapsed, so would the other, which is older.
        kept[1].write(b"hi")
        assert await kept[0].read() == b"hi"
        kept[1].close(), revoked[1].close()


async def says_why_it_refuses(site):
    for line, status, reason in [
        ("CONNECT other.example:443", 403, "other.example is not allowed"),
        ("CONNECT a.test:4001", 403, "a.test:4001 is not allowed"),
        ("CONNECT private.test:4000", 403, "private.test:4000 is on this machine or a private"),
        ("CONNECT self.test:4000", 403, "is on this machine"),
        ("GET http://127.0.0.1:4000/", 403, "is on this machine"),
        ("GET http://a.test:4000@other.example/", 403, "other.example"),
        ("CONNECT unknown.test:4000", 502, "was not found"),
        ("CONNECT a.test", 400, "expected"),
        ("CONNECT `[x](y)`.test:4000", 400, "expected"),
        ("CONNECT a.test:99999", 400, "expected"),
        ("GET /", 400, "expected"),
        ("GET /" + "x" * 70_000, 431, "64 KiB"),
    ]:
        first = (await site.ask(f"{line} HTTP/1.1\r\nHost: x\r\n\r\n")).splitlines()[0]
        assert first.startswith(f"HTTP/1.1 {status} "), line
        assert reason in first
    assert "other.example" not in site.looked_up


async def adds_the_credential(site):
    heads, connections = [], []

    async def model(reader, writer):
        connections.append(writer)
        with suppress(EOFError, OSError):
            while True:
                heads.append((await reader.readuntil(b"\r\n\r\n")).decode().lower())
                writer.write(b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok")

    pem = str(site.folder / "model.pem")
    make = "openssl req -x509 -newkey ed25519 -nodes -subj /CN=m -addext"
    make = [*make.split(), "subjectAltName=DNS:model.example", "-keyout", pem, "-out", pem]
    subprocess.run(make, check=True, capture_output=True)
    (context := ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)).load_cert_chain(pem)

    async def client_for(name, *authorities):
        route = Route("https://model.example:4443/v1", 1, {"stand-in": "real"}, authorities)
        await serve_route(site.folder / name, route)
        transport = httpx.AsyncHTTPTransport(uds=str(site.folder / name))
        headers = {"Authorization": "Bearer stand-in", "X-Echo": "stand-in"}
        return httpx.AsyncClient(transport=transport, base_url="http://in", headers=headers)

    async with await asyncio.start_server(model, "0.0.0.0", 4443, ssl=context):
        async with await client_for("trusting", pem) as client:
            for _ in range(2):
                assert (await client.post("/model.example/v1/messages?a=b")).text == "ok"
        assert len(connections) == 1
        for head in heads:
            assert head.startswith("post /v1/messages?a=b http/1.1\r\nhost: model.example:4443")
            assert "authorization: bearer real" in head
            assert "x-echo: stand-in" in head
        async with await client_for("doubting") as client:
            assert "CERTIFICATE_VERIFY_FAILED" in (await client.post("/model.example/v1")).text
            for method, path in (("TRACE", "v1/a"), ("GET", "keys"), ("GET", "v1/%2e%2e/keys")):
                assert (await client.request(method, f"/model.example/{path}")).status_code == 403
        assert len(heads) == 2


async def goes_through_an_upstream_proxy(site, monkeypatch):
    heads = []

    async def corporate(reader, writer):
        heads.append(head := (await reader.readuntil(b"\r\n\r\n")).decode())
        writer.write(b"HTTP/1.1 %d X\r\n\r\nfrom upstream" % (407 if "barred" in head else 200))
        writer.close()

    async with await asyncio.start_server(corporate, "127.0.0.1", 4080):
        for name in ("HTTPS_PROXY", "http_proxy"):
            monkeypatch.setenv(name, "http://ada:p%40ss@127.0.0.1:4080")
        monkeypatch.setenv("NO_PROXY", "direct.test")
        for line in ("CONNECT unknown.test:4000", "GET http://a.test:4000/b"):
            assert (await site.ask(f"{line} HTTP/1.1\r\nHost: x\r\n\r\n")).endswith("from upstream")
            assert heads[-1].startswith(line)
            assert f"Basic {base64.b64encode(b'ada:p@ss').decode()}" in heads[-1]
        assert (await site.ask("CONNECT direct.test:4000 HTTP/1.1\r\n\r\nhi")).endswith("\r\nhi")
        for host in ("private.test", "other.example"):
            assert " 403 " in await site.ask(f"CONNECT {host}:4000 HTTP/1.1\r\n\r\n")
        assert len(heads) == 2
        assert "answered 407" in await site.ask("CONNECT barred.test:4000 HTTP/1.1\r\n\r\n")
