import pytest

from crewline.bot.github import GitHub
from crewline.bot.settings import GitHubSettings


@pytest.fixture
async def client(github, tmp_path):
    github.write_keys(tmp_path)
    async with GitHub.open(
        GitHubSettings(url=github.url, app_id=github.app.id), tmp_path
    ) as client:
        yield client


@pytest.fixture
def get(client, github, repo):
    return lambda path=repo.path: client.request("GET", path, installation=github.installation.id)
