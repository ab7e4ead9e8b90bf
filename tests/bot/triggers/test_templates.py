import pytest
import yaml

from crewline.bot.github import GitHub, Unavailable
from crewline.bot.settings import GitHubSettings
from crewline.bot.triggers.offer import BRANCH, offer_forms
from crewline.bot.triggers.templates import FOLDER, filled_forms, write_forms
from crewline.runner.errors import UserError
from crewline.runner.settings import RunnerSettings
from tests.app.installation import Installation

HOME = {
    "integrations": {"codex": {}, "echo": {"kind": "plain", "command": ["cat"]}},
    "roles": {"reviewer": {"integration": "codex", "model": "big"}, "no": {}},
}
FORMS = filled_forms(RunnerSettings(**HOME))
OTHER_FORMS = filled_forms(RunnerSettings(roles={"tester": {}}))


@pytest.fixture
async def offer(github, repo, tmp_path):
    github.write_keys(tmp_path)
    settings = GitHubSettings(url=github.url, app_id=github.app.id)
    async with GitHub.open(settings, tmp_path) as client:
        yield lambda forms=FORMS, name=repo.full_name: offer_forms(client, name, forms)


def on_branch(repo, path):
    return repo.git.run("show", f"{BRANCH}:{path}") + "\n"


def test_the_choices_are_the_homes():
    fields = {each["id"]: each for each in yaml.safe_load(FORMS["crew-team.yml"])["body"]}
    options = {id: each["attributes"].get("options") for id, each in fields.items()}
    assert options["role"] == ["reviewer", "no"]
    assert options["target"] == ["claude-code", "codex", "codex/big"]
    assert options["team"][:3] == ["reviewer", "reviewer on claude-code", "reviewer on codex"]
    assert fields["team"]["type"] == "dropdown" and fields["team"]["attributes"]["multiple"]

    without_roles = filled_forms(RunnerSettings())
    assert list(without_roles) == ["crew-task.yml", "crew-bug.yml", "crew-research.yml"]
    assert "id: role" not in "".join(without_roles.values())


async def test_one_pull_request_however_often_it_runs(offer, github, repo):
    github.faults.fail("POST", "/pulls$", status=502)
    with pytest.raises(Unavailable):
        await offer()
    assert "Opened" in await offer()
    assert "wait to be merged" in await offer()
    (pull,) = repo.live_issues
    assert (pull.pull.size["commits"], pull.pull.size["changed_files"]) == (1, 4)
    assert on_branch(repo, FOLDER / "crew-bug.yml") == FORMS["crew-bug.yml"]

    await repo.commit({"mine.txt": "kept\n"}, branch=BRANCH)
    assert "Updated" in await offer(OTHER_FORMS)
    assert repo.live_issues == [pull]
    assert "tester" in on_branch(repo, FOLDER / "crew-task.yml")
    assert on_branch(repo, "mine.txt") == "kept\n"

    await repo.commit({FOLDER / name: text for name, text in OTHER_FORMS.items()})
    await pull.close()
    assert "has these forms already" in await offer(OTHER_FORMS)
    assert "Opened" in await offer()
    assert repo.live_issues[-1].pull.size["changed_files"] == 4


async def test_a_missing_permission_is_named_with_the_way_to_grant_it(offer, github, repo):
    github.installation.permissions["contents"] = "read"
    with pytest.raises(UserError, match=r"`contents: write`.*\n  1\. Accept"):
        await offer()
    with pytest.raises(UserError, match="not installed"):
        await offer(name="acme/gone")
    assert BRANCH not in repo.git.branches()


def test_a_file_of_the_users_is_not_replaced(tmp_path):
    (tmp_path / FOLDER).mkdir(parents=True)
    (tmp_path / FOLDER / "crew-team.yml").write_text("name: Mine\n")
    with pytest.raises(UserError, match=r"did not write .*crew-team\.yml"):
        write_forms(FORMS, tmp_path / FOLDER)
    assert [file.read_text() for file in (tmp_path / FOLDER).iterdir()] == ["name: Mine\n"]


def test_the_command(github, repo, tmp_path):
    crewline = Installation(tmp_path)
    crewline.connect(github, **HOME)
    github.app.permissions["contents"] = github.installation.permissions["contents"] = "read"
    refusal = crewline.run("templates", "install", f"{repo.html_url}.git", status=1)
    assert 'set Contents to "Read and write"' in refusal and "--into <folder>" in refusal

    assert crewline.run("templates", "install", "--into", ".").count("Wrote") == 4
    assert {file.name: file.read_text() for file in (tmp_path / FOLDER).iterdir()} == FORMS
    assert write_forms(FORMS, tmp_path) == []
