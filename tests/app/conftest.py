import pytest

from tests.app.installation import Installation


@pytest.fixture
def crewline(tmp_path):
    installation = Installation(tmp_path)
    yield installation
    installation.close()
