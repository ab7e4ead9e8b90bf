import asyncio
from types import SimpleNamespace

import pytest

from crewline.runner.sandbox import proxy, serve_proxy
from crewline.runner.sandbox.addresses import is_public

NOT_PUBLIC = """
    127.0.0.1 0.0.0.0 10.0.0.1 172.16.0.1 192.168.1.1 169.254.169.254 100.100.100.200 224.0.0.1
    168.63.129.16 192.0.0.192 255.255.255.255 ::1 :: fe80::1%eth0 fd00:ec2::254 fec0::1 ff0e::1
    ::ffff:127.0.0.1 ::127.0.0.1 64:ff9b::10.0.0.1 2002:7f00:1:: 2001::1
"""


@pytest.mark.parametrize("address", NOT_PUBLIC.split())
def test_local_addresses_are_not_public(address):
    assert not is_public(address)


@pytest.mark.parametrize("address", ["1.1.1.1", "2606:4700::1", "64:ff9b::1.1.1.1"])
def test_public_addresses(address):
    assert is_public(address)


@pytest.fixture
async def site(short_path):
    """A proxy for which every name leads to an echo server. `model.test` is the endpoint."""
    looked_up = []

    async def echo(reader, writer):
        writer.write(await reader.read())
        writer.close()

    async def resolve(host, port):
        looked_up.append(host)
        if host == "unknown.test":
            raise OSError
        return ["127.0.0.2"] if host == "public.test" else ["127.0.0.1"]

    async def ask(request, *, finish=True):
        reader, writer = await asyncio.open_unix_connection(short_path / "proxy")
        writer.write(request.replace("PORT", str(port)).encode())
        if finish:
            writer.write_eof()
        answer = await reader.read()
        writer.close()
        return answer.decode().replace(str(port), "PORT")

    async with await asyncio.start_server(echo, "127.0.0.1", 0) as server:
        port = server.sockets[0].getsockname()[1]
        async with (
            await asyncio.start_server(echo, "127.0.0.2", port),
            await serve_proxy(short_path / "proxy", [("Model.test", port)], resolve=resolve),
        ):
            yield SimpleNamespace(ask=ask, looked_up=looked_up)


async def test_a_tunnel_to_the_endpoint_carries_everything(site):
    payload = "x" * 3_000_000
    answer = await site.ask(f"CONNECT MODEL.test:PORT HTTP/1.1\r\n\r\n{payload}")
    assert answer == f"HTTP/1.1 200 Connection established\r\n\r\n{payload}"


async def test_plain_http_is_sent_on_without_the_proxys_headers(site):
    answer = await site.ask(
        "POST http://model.test:PORT/v1?a=b HTTP/1.1\r\nHost: other\r\n"
        "Proxy-Authorization: x\r\nConnection: keep-alive\r\nContent-Length: 2\r\n\r\nhi"
    )
    assert answer == (
        "POST /v1?a=b HTTP/1.1\r\nHost: model.test:PORT\r\n"
        "Content-Length: 2\r\nConnection: close\r\n\r\nhi"
    )


async def test_a_public_host_is_looked_up_once_and_this_machine_is_never_one(site, monkeypatch):
    monkeypatch.setattr(proxy, "is_public", lambda address: True)
    assert (await site.ask("CONNECT public.test:PORT HTTP/1.1\r\n\r\nhi")).endswith("\r\nhi")
    assert site.looked_up == ["public.test"]
    assert "403" in await site.ask("CONNECT self.test:PORT HTTP/1.1\r\n\r\n")


@pytest.mark.parametrize(
    ("line", "status", "reason"),
    [
        ("CONNECT public.test:PORT", 403, "public.test:PORT is on this machine or a private"),
        ("GET http://127.0.0.1:PORT/", 403, "only public hosts"),
        ("GET http://model.test@other.test:PORT/", 403, "other.test"),
        ("CONNECT unknown.test:PORT", 502, "was not found"),
        ("CONNECT model.test", 400, "expected"),
        ("CONNECT model.test:99999", 400, "expected"),
        ("GET /", 400, "expected"),
        pytest.param("GET /" + "x" * 70_000, 431, "64 KiB", id="large"),
    ],
)
async def test_a_refusal_says_why(site, line, status, reason):
    answer = await site.ask(f"{line} HTTP/1.1\r\n\r\n")
    assert answer.startswith(f"HTTP/1.1 {status} ")
    assert reason in answer


async def test_a_silent_client_is_let_go(site, monkeypatch):
    monkeypatch.setattr(proxy, "HEAD_SECONDS", 0.01)
    assert (await site.ask("CONNECT", finish=False)).startswith("HTTP/1.1 408 ")
