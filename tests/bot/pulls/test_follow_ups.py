from dataclasses import replace
from types import SimpleNamespace

import pytest

from crewline.bot.github.ci import CI, Check
from crewline.bot.github.pull_watch import PullChange
from crewline.bot.pulls import rules, wording
from crewline.bot.pulls.follow.follower import causes
from crewline.bot.pulls.follow.wording import in_thread, patch_part
from crewline.bot.pulls.values import Complaint, Ending, Stage
from crewline.runner.shipping.values import Collected, PushRefused, Refusal

from .test_rules import LATER, OUTPUT, PROPOSAL, proof

ROUND = replace(LATER, asked=True, mends=8)


def seen(*conclusions, mergeable=True):
    states = {None: "pending", "success": "passed"}
    checks = [Check(1, "t", states.get(each, "failed"), each, "", "") for each in conclusions]
    return PullChange(SimpleNamespace(mergeable=mergeable), CI("tip", tuple(checks)), None)


def test_what_starts_a_round():
    assert causes(seen("failure", "success", mergeable=False), None) == ["conflicts", "ci"]
    assert causes(seen("failure"), proof("earlier")) == ["ci"]
    assert not causes(seen("failure"), proof("tip"))
    for calm in (seen(), seen("failure", None), seen("cancelled"), seen(mergeable=None)):
        assert not causes(calm, None)
    assert causes(seen("failure", None), None, has_waited=True) == ["ci"]
    assert not causes(seen("cancelled", None), None, has_waited=True)


def test_a_reply_claims_no_more_than_was_pushed():
    idle = rules.after_collecting(ROUND, PROPOSAL, Collected(None, "base"), 3)
    assert wording.outcome(idle, "#8", is_draft=False) == ("I added no commit to #8.", "")
    assert "No change" in in_thread(idle, None)
    refused = rules.after_refusal(ROUND, PushRefused(Refusal.WORKFLOWS, "No."), 3)
    assert in_thread(refused, "Done.") == "Done.\n\n<sub>Nothing was pushed.</sub>"
    assert "`/crew fix` again" in wording.outcome(refused, "#8", is_draft=False)[1]


def test_an_agent_that_keeps_dropped_commits_gets_no_push():
    complaint = Complaint(rules.REWRITTEN, "git rebase")
    returned = rules.after_misfit(ROUND, complaint, 3)
    assert returned.stage is Stage.RETURNING
    assert rules.after_misfit(returned, complaint, 3).ending is Ending.REFUSED


@pytest.mark.parametrize(
    "line", [b"+a\r\n", b"+caf\xe9\n", b"+hunter2-hunter2-hunter2\n", b"+a\n" * 20_000], ids=len
)
def test_a_patch_is_shown_exactly_or_not_at_all(line):
    assert "````diff\n+```\n \n````" in patch_part(b"+```\n \n", OUTPUT)
    assert "```" not in patch_part(line + b" end\n", OUTPUT)
