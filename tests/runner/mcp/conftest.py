import pytest

from tests.runner.mcp.rig import Rig


@pytest.fixture
async def crew(tmp_path):
    rig = Rig(tmp_path)
    await rig.open()
    yield rig
    await rig.close()
