"""Every test process loads this, so the cluster is imported only when a fixture is used."""

import pytest


@pytest.fixture
async def broker(tmp_path):
    from tests.support.cluster import running_broker

    async with running_broker(tmp_path / "cluster") as broker:
        yield broker


@pytest.fixture
async def links(broker):
    """`links.hub` and `links.runner`, for a runner called `one`."""
    from tests.support.cluster import linked

    async with linked(broker, "one") as ends:
        yield ends
