from dataclasses import replace

import pytest

from crewline.app.config import parse_config
from crewline.bot.briefing.images import is_githubs
from crewline.bot.reports.assets import BRANCH, Assets
from crewline.bot.reports.desk import plain_name
from crewline.bot.reports.report import WrapUp, check
from crewline.bot.settings import GitHubSettings
from crewline.runner.errors import UserError

GOOD = WrapUp("complete", "Added `--json` to every verb.", "`pytest`: 41 passed", "Nothing.")


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        ({"done": " \n"}, "`done` is empty"),
        ({"done": "Fixed it."}, "`done` is too short"),
        ({"evidence": "- TBD"}, "`evidence` is empty"),
        ({"evidence": "All tests pass."}, "nothing to check"),
        ({"outcome": "blocked"}, "must say what remains"),
        ({"left": "x" * 20_001}, "up to 20,000"),
    ],
)
def test_a_hollow_report_is_refused(change, fault):
    check(GOOD, has_files=False)
    with pytest.raises(UserError, match=fault):
        check(replace(GOOD, **change), has_files=False)


def test_a_name_needs_no_quoting():
    names = ["a](b) `c`.png", "図.png", "..", "x" * 200 + ".log"]
    assert [*map(plain_name, names)] == ["a-b-c-.png", "file.png", "file", "x" * 76 + ".log"]


def test_only_githubs_hosts_count():
    images = "private-user-images.githubusercontent.com"
    assert is_githubs(f"https://{images}/1/a.png?jwt=x", "https://github.com")
    others = [f"http://{images}/a", f"https://{images}.test/a", f"https://{images}@x.test/a", ""]
    assert not any(is_githubs(url, "https://github.com") for url in others)


def test_a_token_must_name_its_permissions():
    with pytest.raises(ValueError, match="at least 1"):
        GitHubSettings(app_id=1, role_tokens={"triager": {}})


def test_a_token_for_a_misspelt_role_is_a_fault(tmp_path):
    text = "roles: {triager: {}}\ngithub: {app_id: 1, role_tokens: {triage: {issues: read}}}\n"
    with pytest.raises(UserError, match="triager"):
        parse_config(text, tmp_path / "config.yaml", {})


async def test_assets_need_a_private_repository_which_may_be_empty(unstarted_crew, github):
    empty = github.add_repository("acme/empty", files={})
    github.add_repository("acme/open", private=False)
    await unstarted_crew.start()
    bot = unstarted_crew.bot

    def assets(name):
        settings = GitHubSettings(app_id=1, url=github.url, control_repository=name)
        return Assets(replace(bot.parts, settings=settings))

    url = await assets("acme/empty").put("g/a.txt", b"a")
    assert empty.git.branches()[BRANCH] in url
    with pytest.raises(UserError, match="no private control repository"):
        await assets("acme/open").put("g/a.txt", b"a")
