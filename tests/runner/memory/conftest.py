import pytest

from crewline.runner.memory import store
from crewline.runner.storage import Database
from tests.runner.pool.conftest import pool, unopened

__all__ = ["pool", "unopened"]


@pytest.fixture
async def db(tmp_path):
    async with Database.open(tmp_path / "memory.db") as opened:
        await opened.migrate(store.SCHEMA)
        yield opened
