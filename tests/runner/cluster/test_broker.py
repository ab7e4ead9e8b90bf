import asyncio
import socket
import stat
from dataclasses import replace

import psutil
import pytest
from nats.aio.client import Client

from crewline.runner.cluster import broker as broker_module
from crewline.runner.cluster import channel, dialling
from crewline.runner.cluster.broker import Broker
from crewline.runner.cluster.broker_config import Address
from crewline.runner.cluster.broker_process import find_broker, stop_broker
from crewline.runner.cluster.certificates import new_authority
from crewline.runner.cluster.dialling import Refused, check_dialling
from crewline.runner.errors import NotFound, Unreachable, UserError
from tests.runner.cluster.test_link import Echo, Hang, Served
from tests.support.cluster import Links, free_url, linked, running_broker
from tests.support.waiting import eventually


@pytest.fixture(autouse=True)
def quick_recovery(monkeypatch):
    monkeypatch.setattr(broker_module, "WATCH_SECONDS", 0.05)
    monkeypatch.setattr(channel, "REDIAL_SECONDS", 0.05)


async def test_runners_are_kept_apart_and_one_is_revoked_alone(broker, tmp_path):
    (file := tmp_path / "file").write_text("one's")
    async with linked(broker, "one") as one, linked(broker, "two") as two:
        one.runner.serve(first := Served())
        two.runner.serve(second := Served())
        lasting = asyncio.create_task(one.hub.call(Hang()))
        name = await one.hub.put_file(file)
        with pytest.raises(NotFound):
            await two.runner.take_file(name, tmp_path / "copy", 100)
        await one.runner.take_file(name, tmp_path / "copy", 100)
        await one.hub.call(Echo(b"for one"))
        await two.hub.call(Echo(b"for two"))
        assert (first.echoed, second.echoed) == ([b"for one"], [b"for two"])

        denied = asyncio.Queue()
        client, credential = Client(), broker.credential("two")
        await client.connect(**dialling.options(credential, "runner"), error_cb=denied.put)
        await client.subscribe(">")
        await client.publish("$JS.API.STREAM.DELETE.hub")
        for _ in range(2):
            assert "permissions violation" in str(await denied.get())
        await client.close()

        with pytest.raises(Refused, match="is not the hub that made the invitation"):
            await check_dialling(replace(credential, authority=new_authority()[0]))
        with pytest.raises(Refused, match="refuses the credential"):
            await check_dialling(replace(credential, number=1))

        await two.hub.put_file(file)
        await two.hub.close()
        await broker.revoke("two")
        with pytest.raises(Refused, match="`two`, which has been revoked"):
            await check_dialling(credential)
        await eventually(lambda: isinstance(two.runner.trouble, Refused))
        assert not list((tmp_path / "cluster").glob("store/*/runner-2"))

        async with linked(broker, "two") as again:
            assert again.runner.number == 3
        await one.hub.put_file(file)
        assert await one.hub.call(Echo(b"still")) == b"still"
        assert not lasting.done()
        lasting.cancel()

    for name, cause in [("one", "already"), ("hub", "this machine"), ("A.b\n", "lower-case")]:
        with pytest.raises(UserError, match=cause):
            await broker.invite(name)
    with pytest.raises(NotFound):
        await broker.revoke("three")


async def test_the_broker_is_adopted_and_restarted_and_its_links_recover(tmp_path):
    folder, url = tmp_path / "broker", free_url()
    async with running_broker(folder, url) as broker, linked(broker, "one") as before:
        before.runner.serve(served := Served())
        await before.hub.close()
        await broker.close()
        first = find_broker(folder)
        async with Broker(folder, url) as adopter, adopter.link("one") as hub:
            await (links := Links(hub, before.runner)).until_present()
            assert (find_broker(folder), adopter.runners()) == (first, {"one": 1})
            ports = [c.laddr for c in first.net_connections() if c.status == psutil.CONN_LISTEN]
            assert ports == [("127.0.0.1", Address.of(url).port)]
            hanging = asyncio.create_task(links.hub.call(Hang()))
            await eventually(lambda: served.hanging)

            first.kill()
            with pytest.raises(Unreachable):
                await hanging
            await eventually(lambda: find_broker(folder) not in (None, first))
            await links.until_present()
            large = b"a secret " * 50_000
            assert await links.hub.call(Echo(large)) == large

    files = [path for path in folder.rglob("*") if path.is_file()]
    assert {stat.S_IMODE(path.stat().st_mode) for path in files} == {0o600}
    secrets = [b"YSBzZWNyZXQg", *(each.encode() for each in broker.secrets())]
    holders = {path.name for path in files if any(each in path.read_bytes() for each in secrets)}
    assert holders == {"keys.json", "broker.conf"}
    with pytest.raises(Unreachable, match="Cannot reach the hub at tls://127"):
        await check_dialling(broker.credential("one"))


async def test_a_broker_that_cannot_start_says_why(tmp_path, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        broker = Broker(tmp_path, f"tls://127.0.0.1:{port}")
        with pytest.raises(UserError, match=f"port {port}: Address already in use. Free"):
            await broker.start()
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(UserError, match="needs nats-server"):
        await broker.start()

    (tmp_path / "broker.pid").write_text(f"{psutil.Process().pid} given to another")
    assert find_broker(tmp_path) is None
    stop_broker(tmp_path)
