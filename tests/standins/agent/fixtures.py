import pytest

from .install import install


@pytest.fixture(scope="session")
def standin_agent(tmp_path_factory):
    """The path of an executable named `claude`, alone in its folder."""
    return install(tmp_path_factory.mktemp("standin-agent"))
