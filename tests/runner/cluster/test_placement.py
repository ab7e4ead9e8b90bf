"""The hub's pure rules: where a group goes, and what a runner is told."""

import pytest

from crewline.runner.cluster.placement import Candidate, Needs, choose, needs_of
from crewline.runner.cluster.policy import policy_for, under
from crewline.runner.commands import OpenGroup
from crewline.runner.errors import UserError
from crewline.runner.machines import Machine
from crewline.runner.roles import REVIEW_LEAD, role_named
from crewline.runner.settings import RunnerSettings

CODEX = frozenset(["codex"])


def machine(name, *labels, tasks=0, capacity=8, groups=0, logins=CODEX, **more):
    present, state = more.get("present", True), more.get("state", "ready")
    found = Machine(name, present, state, labels, tuple(logins), capacity, tasks, groups)
    return Candidate(found, more.get("integrations", CODEX))


@pytest.mark.parametrize(
    ("labels", "loser", "winner"),
    [
        (["gpu", "big"], machine("a", "gpu"), machine("b", "big", "gpu", tasks=9)),
        ([], machine("a", tasks=1, capacity=2), machine("b", tasks=3)),
        ([], machine("a", tasks=20), machine("b", tasks=9)),
        ([], machine("a", "gpu"), machine("b", groups=5)),
        ([], machine("a", groups=2), machine("b", groups=1)),
        ([], machine("a", logins=()), machine("b", tasks=9)),
        ([], machine("a", logins=()), machine("b", present=False)),
        ([], machine("a", present=False), machine("b", tasks=9)),
        ([], machine("a", state="draining"), machine("b", tasks=9)),
        ([], machine("a", state="lost"), machine("b", present=False)),
        ([], machine("hub", capacity=0), machine("b", tasks=9)),
        ([], machine("a", integrations=()), machine("b", tasks=9, logins=())),
    ],
)
def test_a_group_goes_to_the_machine_that_fits_best(labels, loser, winner):
    for candidates in ([loser, winner], [winner, loser]):
        assert choose(Needs(frozenset(labels), CODEX), candidates) == winner.machine


@pytest.mark.parametrize(
    ("labels", "only", "words"),
    [
        (["gpu", "arm"], machine("a", "gpu"), "labels `arm`, `gpu` takes work.*the label `gpu`"),
        (["gpu"], machine("a", "gpu", integrations=()), "the label `gpu` has `codex`"),
        ([], machine("hub", capacity=0), "the hub is switched off"),
    ],
)
def test_a_refusal_names_what_no_machine_has(labels, only, words):
    with pytest.raises(UserError, match=words):
        choose(Needs(frozenset(labels), CODEX), [only])


def test_the_role_and_the_repository_both_ask_for_labels():
    settings = RunnerSettings(
        defaults={"role": "usual"},
        roles={"usual": {"runs_on": ["big"]}, "ml": {"runs_on": ["gpu"], "integration": "pi"}},
        repositories={"Acme/Firmware": {"runs_on": ["arm"]}},
    )

    def needs(**options):
        found = needs_of(settings, OpenGroup("g", "", **options))
        return sorted(found.labels), *found.integrations

    assert needs() == (["big"], "claude-code")
    assert needs(role="ml", repository="acme/firmware") == (["arm", "gpu"], "pi")
    assert needs(role="ml", repository="acme/other", target="codex/o3") == (["gpu"], "codex")
    assert needs(for_role="ml") == (["gpu"], "pi")
    assert needs(for_target="codex") == (["big"], "codex")


def test_a_runner_gets_policy_for_its_own_work_and_keeps_its_own_machines_settings():
    hubs = RunnerSettings(
        instructions=["all.md"],
        integrations={"work": {"kind": "codex", "env": {"OPENAI_API_KEY": "hub-only"}}},
        roles={REVIEW_LEAD: {"model": "big"}},
        groups={name: {"instructions": [f"{name}.md"]} for name in ("mine", "theirs")},
        repositories={"A/Mine": {"setup": "make"}, "a/theirs": {"setup": "secret"}},
        limits={"running_tasks": 1},
    )
    texts = dict.fromkeys(["all.md", "mine.md", "theirs.md", "skills/worker/SKILL.md"], "text")
    policy = policy_for(hubs, texts, ["mine"], ["a/mine"])
    assert sorted(policy.texts) == ["all.md", "mine.md", "skills/worker/SKILL.md"]
    assert "theirs" not in policy.settings
    assert "hub-only" not in policy.settings

    own = RunnerSettings(sandbox="none", limits={"running_tasks": 3}, roles={"local": {}})
    now = under(policy, own)
    assert (now.sandbox, now.limits.running_tasks) == ("none", 3)
    assert (now.instructions, list(now.groups)) == (["all.md"], ["mine"])
    assert now.repository("a/mine").setup == "make"
    assert list(now.roles) == [REVIEW_LEAD]
    reviewer = role_named(REVIEW_LEAD, now.roles[REVIEW_LEAD])
    assert (reviewer.model, reviewer.policy.workspace) == ("big", "read")
