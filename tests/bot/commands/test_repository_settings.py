from pathlib import Path

import pytest

from crewline.app.config import ConfigError, load_config, parse_config
from crewline.app.home import Home
from crewline.runner.repository_paths import files_to_copy
from crewline.runner.settings import RepositorySettings
from tests.bot.commands.test_running_a_crew import live, say  # noqa: F401


def test_the_documented_example_loads(tmp_path):
    page = (Path(__file__).parents[3] / "docs/topics/workspaces.md").read_text()
    config = parse_config(page.split("```")[1].removeprefix("yaml"), Path("config.yaml"), {})
    files = [files_to_copy(*entry, tmp_path) for entry in config.repositories.items()]
    assert files == [
        {".env": Path.home().resolve() / "code/widgets/.env"},
        {"config/local.toml": Path.home() / "secrets/notes.toml"},
    ]


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ("widgets: {check: make}", "as `owner/name`"),
        ("a/b: {copy: .env}", "needs a `local_clone`"),
        ("a/b: {copi: [.env]}", "Did you mean `copy`"),
    ],
)
def test_a_mistake_is_named(tmp_path, entry, cause):
    (home := Home(tmp_path)).config_file.write_text(f"repositories:\n  {entry}\n")
    with pytest.raises(ConfigError, match=cause):
        load_config(home)


async def test_a_failed_set_up_is_told_on_the_thread(live, issue):  # noqa: F811
    entry = RepositorySettings(setup='echo "E404 @types/x at $PWD/a.js"; exit 3')
    settings = live.settings.model_copy(update={"repositories": {"acme/widgets": entry}})
    await live.runner.configure(settings)
    reply = await say(issue, "/crew hello")
    assert "set-up command failed" in reply
    assert "exit status 3" in reply
    assert "E404 @types/x at" in reply
    assert "You said: hello" in await say(issue, "/crew retry")
