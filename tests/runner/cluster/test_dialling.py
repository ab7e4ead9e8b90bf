import asyncio

from crewline.runner.cluster.dialling import check_dialling
from tests.support.cluster import running_broker


async def test_a_machine_joins_while_another_is_invited(short_path):
    async with running_broker(short_path / "broker") as broker:
        await broker.invite("one")
        joining = [check_dialling(broker.credential("one")) for _ in range(4)]
        await asyncio.gather(*joining, broker.invite("two"))
        assert list(broker.runners()) == ["one", "two"]
