import pytest

from .site import Site


@pytest.fixture
def site(short_path):
    return Site(short_path)
