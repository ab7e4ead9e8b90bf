import pytest

from .server import Model


@pytest.fixture
def model():
    with Model() as model:
        yield model
