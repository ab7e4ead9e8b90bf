from dataclasses import replace

import pytest

from crewline.bot.github import Thread
from crewline.bot.publish.filter import OutputFilter
from crewline.bot.pulls import body, rules, wording
from crewline.bot.pulls.description import from_commits, plain_title
from crewline.bot.pulls.values import Change, Ending, Proof, Proposal, Shipment, Stage
from crewline.runner.checks.commands import CheckResult
from crewline.runner.shipping.values import Collected, Commit, FileChange, PushRefused, Refusal
from crewline.runner.values import Checkout

MAIN = Checkout("1", "main")
PROPOSAL = Proposal("control-7", Thread(2, 7), MAIN)
ASKED = Shipment("k", "control-7", "k", asked=True, stage=Stage.COLLECTING, checkout=MAIN)
LATER = replace(ASKED, asked=False, pull=8, checkout=replace(MAIN, commit="tip"))
OUTPUT = OutputFilter(lambda: ["hunter2-hunter2-hunter2"], [])


def work(head):
    return Collected(head, "base", (Commit(head, "Do", "Do", "o"),), (FileChange("a", 1, 0),))


def proof(commit, *, passed=False, timed_out=False):
    status = None if timed_out else int(not passed)
    return Proof(commit, CheckResult("make test", commit, passed, status, timed_out, "boom", 1))


def test_failures_go_back_a_bounded_number_of_times():
    shipment, tasks = ASKED, []
    for head in "abc":
        shipment = rules.after_collecting(shipment, PROPOSAL, work(head), 2)
        assert shipment.stage is Stage.CHECKING
        shipment = rules.after_check(shipment, proof(head), 2)
        tasks.append((shipment.stage, shipment.task))
    assert tasks == [
        (Stage.RETURNING, "k/round-1"),
        (Stage.RETURNING, "k/round-2"),
        (Stage.PUSHING, "k/round-2"),
    ]
    assert shipment.proof == proof("c")


def test_a_proof_counts_only_for_its_own_commit():
    proven = replace(PROPOSAL, proof=proof("a", passed=True))
    assert rules.after_collecting(ASKED, proven, work("a"), 3).proof == proven.proof
    assert rules.after_collecting(ASKED, proven, work("b"), 3).stage is Stage.CHECKING
    red = replace(PROPOSAL, proof=proof("tip"))
    again = rules.after_collecting(replace(LATER, asked=True), red, Collected(None, "base"), 3)
    assert (again.stage, again.change.head) == (Stage.CHECKING, "tip")


def test_work_that_is_not_committed_gets_one_reminder():
    dirty = Collected(None, "base", uncommitted=("a.py",))
    reminded = rules.after_collecting(ASKED, PROPOSAL, dirty, 3)
    assert (reminded.stage, reminded.complaint.detail) == (Stage.RETURNING, "a.py")
    ended = rules.after_collecting(reminded, PROPOSAL, dirty, 3)
    assert ended.ending is Ending.NO_CHANGE
    assert "1 path" in wording.outcome(ended, "", is_draft=False)[0]
    assert rules.after_collecting(LATER, PROPOSAL, dirty, 3).ending is Ending.ANSWERED


@pytest.mark.parametrize("reason", Refusal)
def test_no_refusal_is_tried_twice(reason):
    refusal = PushRefused(reason, "No.")
    shipment = rules.after_refusal(LATER, refusal, 3)
    while shipment.stage is Stage.COLLECTING:  # To see where the branch has moved.
        assert reason is Refusal.MOVED
        assert shipment.overtaken <= 3
        shipment = rules.after_refusal(shipment, refusal, 3)
    if refusal.mendable:
        assert shipment.stage is Stage.RETURNING
        shipment = rules.after_refusal(shipment, refusal, 3)
    headline, next_step = wording.outcome(shipment, "", is_draft=False)
    assert headline.startswith("Nothing was pushed: ")
    assert "kept" in next_step
    refused = replace(PROPOSAL, refused="a")
    assert rules.after_collecting(LATER, refused, work("a"), 3).ending is Ending.ANSWERED


def test_a_public_branch_does_not_name_its_private_issue():
    assert rules.next_branch(PROPOSAL, is_exposed=False) == "crew/control-7"
    assert rules.next_branch(replace(PROPOSAL, branches=1), is_exposed=False) == "crew/control-7-v2"
    assert "control" not in rules.next_branch(PROPOSAL, is_exposed=True)


@pytest.mark.parametrize(
    ("shown", "says", "is_red"),
    [
        (Proof("a"), "No check ran on a", False),
        (Proof("a", problem="/home/me"), "could not be run on a", True),
        (proof("a", timed_out=True), "ran out of time on a", True),
    ],
)
def test_only_a_check_that_passed_is_shown_as_one(shown, says, is_red):
    text = wording.proof_part(replace(ASKED, proof=shown), None, "octo", OUTPUT)
    assert says in text
    assert ("not ready" in text) == is_red
    assert not any(word in text for word in ("passed", "boom", "/home", "Closes"))


def test_what_people_wrote_in_the_body_survives():
    posted = body.compose("Mine", "old proof") + f"\n\n<!-- crewline:{'0' * 32}-0 -->"
    assert body.revise(posted, "Mine", "Newer", "proof") == body.compose("Newer", "proof")
    edited = posted.replace("Mine", "Theirs").replace("\n", "\r\n") + "\r\nPS"
    assert body.revise(edited, "Mine", "Newer", "proof") == body.compose("Theirs", "proof", "PS")
    assert body.revise("All new", "Mine", "", "proof") == body.compose("All new", "proof")


def test_words_that_stand_in_for_the_agents_pass_the_filter():
    change = Change("a", ("Fix it\n\nAsk @someone about hunter2-hunter2-hunter2",))
    title, description = from_commits(change, "## Why\r\n<!-- hint -->\r\n- [ ] Tested", OUTPUT)
    assert title == "Fix it"
    assert "## Why" in description
    assert not any(word in description for word in ("@someone", "hunter2", "hint", "- [ ]"))
    assert plain_title("# of List<int> & more\n", OUTPUT) == "# of List<int> & more"
    assert "fixes #1" not in plain_title("fixes #1", OUTPUT)
