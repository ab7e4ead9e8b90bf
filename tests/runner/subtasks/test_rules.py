import pytest

from crewline.runner.assignments import Choice, assign
from crewline.runner.settings import IntegrationSettings, RunnerSettings
from crewline.runner.subtasks.evidence import name_for
from crewline.runner.subtasks.outcomes import Owed, is_due
from crewline.runner.subtasks.rights import extras

ROLES = {
    "reader": {"policy": {"workspace": "read", "prompts": "ask"}, "read": ["/data"]},
    "trainer": {"policy": {"prompts": "none"}, "write": ["/data", "/out"], "devices": ["/dev/gpu"]},
}


def rights(role, *above, sandbox="bubblewrap", read_only=False):
    settings = RunnerSettings(roles=ROLES, sandbox=sandbox)
    role = assign(settings, "", "", None, Choice(role, above=above, read_only=read_only)).role
    return role.policy.workspace, role.policy.prompts, role.read, role.write, role.devices


def test_a_child_has_only_the_rights_that_each_of_its_ancestors_has():
    assert rights("trainer", "trainer") == ("write", "none", [], ["/data", "/out"], ["/dev/gpu"])
    assert rights("trainer", "reader", "trainer") == ("read", "ask", ["/data"], [], [])
    assert rights("reader", "trainer") == ("read", "ask", ["/data"], [], [])
    assert rights("trainer", None) == ("write", "none", [], [], [])
    assert rights("trainer", None, sandbox="none")[1] == "ask"
    assert rights("trainer", "trainer", read_only=True)[0] == "read"


def test_another_integration_may_add_only_its_login():
    parent = IntegrationSettings(env={"A": "1", "B": "1"}, pass_env=["C"], read=["/x"])
    env = {"A": "1", "B": "2", "KEY": "k"}
    child = IntegrationSettings(env=env, pass_env=["C", "AWS"], read=["/x", "/y"])
    assert extras(child, parent, ["KEY"]) == ["B", "AWS", "/y"]


@pytest.mark.parametrize(
    ("children", "due"),
    [
        ([], False),
        ([(True, "all"), (False, "all")], False),
        ([(True, "all"), (True, "all")], True),
        ([(True, "any"), (False, "any")], True),
        ([(True, "all"), (False, None)], True),
        ([(False, "any"), (True, None)], False),
        ([(True, None)], True),
    ],
)
def test_when_a_parent_is_woken(children, due):
    assert is_due([Owed(*each) for each in children]) is due


def test_evidence_gets_a_plain_name_of_its_own():
    assert name_for("a/log.txt", ["log.txt"]) == "2-log.txt"
    assert name_for("changes.patch", []) == "2-changes.patch"
    assert name_for("out/测试 $(x)\n.log", []) == "测试-x-.log"
    assert name_for("...", []) == "file"
