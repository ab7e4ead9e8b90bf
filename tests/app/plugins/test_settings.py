from typing import Literal

import pytest
from pydantic import BaseModel

from crewline.app.config import ConfigError, check_config, plugin_settings
from crewline.app.doctor.plugins import check_plugins
from crewline.app.home import Home
from crewline.bot.plugins import Plugin


class Pager(Plugin):
    class Settings(BaseModel):
        team: str
        tries: int = 3
        level: Literal["Low", "High"] = "Low"


@pytest.fixture
def home(tmp_path, provide):
    provide("pager", Pager)
    return Home(tmp_path / "home").create()


@pytest.mark.parametrize(
    ("section", "fault"),
    [
        ("pager:\n    team: a\n    tries: few", "4: `plugins.pager.tries` should be a whole"),
        ("pager:\n    team: a\n    trys: 1", "4: unknown setting `plugins.pager.trys`. Did you"),
        ("pager:", "2: `plugins.pager.team` is required"),
        ("pager: true", "2: `plugins.pager` should be a section"),
        ("My Pager:", "2: `plugins.My Pager` is not a valid id"),
        ("pulls:\n    rouds: 1", "3: unknown setting `plugins.pulls.rouds`. Did you mean `rounds`"),
    ],
)
def test_a_mistake_is_reported_by_file_and_line(home, section, fault):
    with pytest.raises(ConfigError) as raised:
        check_config(f"plugins:\n  {section}\n", home)
    assert f"{home.config_file}:{fault}" in str(raised.value)


def test_a_section_is_read_like_the_rest_of_the_file(home, monkeypatch):
    monkeypatch.setenv("CREWLINE__PLUGINS__PAGER__TEAM", "007")
    config = check_config("plugins:\n  pager:\n    enabled:\n    tries:\n    level: high\n", home)
    settings = plugin_settings(Pager.Settings, config.plugins.sections()["pager"])
    assert settings == Pager.Settings(team="007", tries=3, level="High")


def test_a_plugin_that_cannot_load_is_the_doctors_finding_and_no_fault_of_the_file(home, provide):
    provide("exits", "raise SystemExit(3)")
    config = check_config("plugins: {pagr: {}, exits: {a: 1}, pager: {enabled: false}}", home)
    findings = {each.name: each for each in check_plugins(home, config)}
    assert findings["Plugin pulls"].ok and "Plugin pager" not in findings
    assert not findings["Plugin pagr"].ok and not findings["Plugin exits"].ok
    assert "Did you mean `pager`?" in findings["Plugin pagr"].detail
    assert "SystemExit: 3" in findings["Plugin exits"].detail
