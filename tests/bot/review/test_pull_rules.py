"""Which pull requests are reviewed unasked, what a review decides, and how it is worded."""

from dataclasses import replace
from pathlib import Path

import pytest

from crewline.bot.github import Thread, User
from crewline.bot.github.pulls import Branch, Pull
from crewline.bot.intake.happenings import Act
from crewline.bot.publish.filter import OutputFilter
from crewline.bot.publish.splitting import MAX_BYTES
from crewline.bot.review import outcome
from crewline.bot.review.anchors import Anchor, Outside
from crewline.bot.review.findings import Finding, Severity
from crewline.bot.review.fingerprints import Fingerprint
from crewline.bot.review.github import board, rules
from crewline.bot.review.github.settings import Policy, PullReviewSettings
from crewline.bot.review.github.values import Dismissal, Note, Run
from crewline.bot.review.github.wording import Writer
from crewline.bot.review.inventory import Entry
from crewline.bot.review.scope import Verdict
from crewline.bot.review.settings import ReviewSettings
from crewline.bot.review.values import (
    File,
    Necessity,
    Outcome,
    Part,
    Proof,
    Reported,
    Review,
    ReviewRequest,
    State,
)
from crewline.runner.values import Checkout

CHECKOUT = Checkout("1", "main", commit="a" * 40)
RUN = Run("key", Thread(1, 2), CHECKOUT)
READ = File(Entry("a.py", "modified"), Verdict.REVIEW, is_covered=True)
UNREAD = File(Entry("b.py", "modified"), Verdict.ELSEWHERE, "It is a release note.")
DONE = Review(1, ReviewRequest("key", "subject", CHECKOUT, "Title"), State.DONE, files=(READ,))
WRITER = Writer(OutputFilter(lambda: ["hunter2hunter2"], [Path("/srv/state")]), "https://h/o/r")
BRANCH = Branch("main", "a" * 40, 1, "acme/widgets", None)
PULL = Pull(
    *(Thread(1, 2), "", "", "Title", "", User(7, "Ada"), "open", False),
    *(replace(BRANCH, full_name="eve/widgets"), BRANCH, (), None, False, None),
)


def reported(severity="major", text="Wrong", placed=Outside.WHOLE_FILE, path="a.py", **more):
    finding = Finding(
        path=path, line=1, severity=Severity(severity), claim=text, scenario=text, **more
    )
    mark = Fingerprint(path, finding.severity, frozenset())
    return Reported("1.1", finding, "b" * 40, "a" * 40, mark, placed)


def note(severity="major", **state):
    return Note(reported(severity), 1, **state)


@pytest.mark.parametrize(
    ("policy", "pull", "is_own", "is_trusted", "passes"),
    [
        ({}, {}, True, True, True),
        ({}, {}, False, True, False),
        ({}, {}, True, False, False),
        ({}, {"state": "closed"}, True, True, False),
        ({}, {"draft": True}, True, True, False),
        ({"drafts": True}, {"draft": True}, True, True, True),
        ({"bases": ["release/*"]}, {}, True, True, False),
        ({"bases": ["release/*", "ma*"]}, {}, True, True, True),
        ({"authors": ["@ada"]}, {}, False, True, True),
        ({"authors": ["ada"]}, {}, False, False, False),
        ({"authors": ["*"]}, {}, False, False, True),
        ({"authors": ["*"], "ignored_authors": ["ADA"]}, {}, True, True, False),
    ],
)
def test_filters(policy, pull, is_own, is_trusted, passes):
    policy, pull = Policy(**policy), replace(PULL, **pull)
    assert rules.passes(policy, pull, is_own=is_own, is_trusted=is_trusted) is passes


def test_triggers_and_paths():
    assert not rules.is_triggered(Policy(), [Act.OPENED, Act.PUSHED], is_crews=True)
    assert rules.is_triggered(Policy(triggers=["ready"]), [Act.PUSHED, Act.READY], is_crews=False)
    assert not rules.is_triggered(Policy(triggers=["ready"]), [Act.PUSHED], is_crews=False)
    assert not rules.is_triggered(Policy(mend_rounds=1), [Act.PUSHED], is_crews=False)
    assert rules.touches(["src/"], ["README.md", "src/deep/a.py"])
    assert not rules.touches(["src/", "!*.md"], ["a.py", "src/notes.md"])
    assert not rules.touches(["!docs/", "!*.md"], ["docs/deep/a.png", "src/README.md"])
    assert rules.touches(["!docs/"], ["docs/a.md", "src/a.py"])


def test_a_repository_changes_only_what_it_names():
    settings = PullReviewSettings(drafts=True, repositories={"Acme/Widgets": {"approve": True}})
    assert settings.policy("acme/widgets").drafts and settings.policy("acme/widgets").approve
    assert not settings.policy("acme/other").approve


BY_OPERATOR, BY_AUTHOR = (Dismissal("resolved", "ada", each) for each in (True, False))
JUDGE = {"approve": True, "block": "major"}


@pytest.mark.parametrize(
    ("policy", "files", "notes", "verdict", "conclusion"),
    [
        ({}, [READ], [], "COMMENT", "success"),
        ({}, [READ], [note("critical")], "COMMENT", "neutral"),
        ({"approve": True}, [READ], [note(is_fixed=True)], "APPROVE", "success"),
        ({"approve": True}, [READ], [note("minor")], "COMMENT", "neutral"),
        ({"approve": True}, [READ, UNREAD], [], "COMMENT", "neutral"),
        ({"block": "major"}, [READ], [note()], "COMMENT", "failure"),
        (JUDGE, [READ], [note("minor")], "APPROVE", "neutral"),
        (JUDGE, [READ, UNREAD], [], "COMMENT", "failure"),
        (JUDGE, [READ], [note(dismissal=BY_OPERATOR)], "APPROVE", "success"),
        (JUDGE, [READ], [note(dismissal=BY_AUTHOR)], "REQUEST_CHANGES", "failure"),
    ],
)
def test_verdicts(policy, files, notes, verdict, conclusion):
    policy, review = Policy(**policy), replace(DONE, files=tuple(files))
    assert rules.verdict(policy, review, notes, may_judge=True) == verdict
    assert rules.verdict(policy, review, notes, may_judge=False) == "COMMENT"
    assert rules.conclusion(policy, review, notes) == conclusion


def test_what_was_not_read_is_named_and_never_looks_clean():
    review = replace(DONE, files=(READ, UNREAD))
    for text in (WRITER.body(RUN, review, [], []), board.render(WRITER, RUN, review, [])):
        assert "Incomplete" in text and "🟢" not in text
        assert "`b.py`: belongs elsewhere. It is a release note." in text


def test_the_dashboard_names_unread_files_past_the_first_few():
    files = tuple(replace(UNREAD, entry=Entry(f"{n}.py", "added")) for n in range(301))
    text = board.render(WRITER, RUN, replace(DONE, files=files), [])
    assert all(f"`{file.path}`" in text for file in files)


def test_only_an_operator_or_a_fix_turns_the_dashboard_green():
    def is_green(*notes, run=RUN):
        return "🟢" in board.render(WRITER, run, DONE, notes)

    assert is_green(note(is_fixed=True), note(dismissal=BY_OPERATOR))
    assert not is_green(note(dismissal=BY_AUTHOR))
    assert not is_green(run=replace(RUN, is_outdated=True))


def test_a_finding_past_the_cap_still_blocks_once_the_others_are_fixed():
    found = [reported("critical", "One"), reported("major", "Two"), reported("nit", "Three")]
    review = outcome.concluded(replace(DONE, findings=tuple(found)), ReviewSettings(cap=1))
    _, capped, nit = (Note(each, 1) for each in review.findings)
    assert capped.reported.is_folded
    assert rules.verdict(Policy(**JUDGE), DONE, [capped], may_judge=True) == "REQUEST_CHANGES"
    assert rules.verdict(Policy(approve=True), DONE, [nit], may_judge=True) == "APPROVE"


def test_every_text_of_an_agents_is_filtered():
    bad = "hunter2hunter2 in /srv/state/x"
    loud = f"{bad} @someone <img src=x>"
    finding = reported(text=loud, placed=Outside.UNCHANGED_FILE, path=bad, reproducer=bad)
    finding = replace(finding, proof=Proof(Outcome.REGRESSION, bad))
    review = replace(
        DONE,
        files=(replace(UNREAD, reason=loud),),
        parts=(Part("tests", "tests", loud, state="failed"),),
        summary=loud,
        findings=(finding, replace(finding, is_folded=True)),
        necessity=(Necessity(bad, loud, False, loud),),
    )
    notes = [Note(each, 1) for each in review.findings]
    inline = WRITER.comment(reported(text=loud, suggestion=bad), Anchor("a.py", 1, suggestion=bad))
    text = WRITER.body(RUN, review, notes, [finding]) + board.render(WRITER, RUN, review, notes)
    for harm in ("hunter2", "/srv/state", "@someone", "<img", "```suggestion"):
        assert harm not in text + inline.body


def test_the_most_that_a_reviewer_can_say_fits_and_the_rest_is_counted():
    long = reported(text="誤" * 300, suggestion="誤" * 6000)
    findings = (long,) * 100 + (replace(long, is_folded=True),) * 100
    review = replace(DONE, files=(UNREAD,) * 5000, findings=findings, summary="誤" * 5000)
    notes = [Note(each, 1) for each in findings]
    body = WRITER.body(RUN, review, notes, findings[:100])
    for text in (body, board.render(WRITER, RUN, review, notes)):
        assert len(text.encode()) < MAX_BYTES - 1000 and "and 4,990 more" in text
